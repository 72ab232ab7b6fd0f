FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /app
COPY package.json LICENSE ./
COPY migrations migrations
COPY profiles profiles
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/tillgate && install -d -o node -g node /data

# Inside a container, loopback is unreachable. Publish the admin port only to a private network.
ENV NODE_ENV=production \
    TILLGATE_HOST=0.0.0.0 \
    TILLGATE_ADMIN_HOST=0.0.0.0 \
    TILLGATE_DATA_DIR=/data
USER node
EXPOSE 8080 7700 8081
# With TLS on, the certificate is for a public name, so this probe of loopback cannot verify it.
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s CMD ["node", "--no-warnings", "-e", \
  "process.env.NODE_TLS_REJECT_UNAUTHORIZED = 0; \
  const ask = (scheme) => fetch(`${scheme}://127.0.0.1:${process.env.TILLGATE_HTTP_PORT || 8080}/readyz`); \
  ask('http').catch(() => ask('https')).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["tillgate"]
CMD ["serve"]
