# One gateway on PostgreSQL and Redis. Make the two secrets once, then start it:
#
#   printf 'POSTGRES_PASSWORD=%s\nTILLGATE_ADMIN_KEY=%s\n' \
#     "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env
#   docker compose up --build

x-database-url: &database-url postgres://tillgate:${POSTGRES_PASSWORD:?set it in .env}@postgres/tillgate

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tillgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during the first set-up has only a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tillgate]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # The cache refills itself from the ledger, so nothing is saved.
    command: [redis-server, --save, '', --maxmemory, 256mb, --maxmemory-policy, volatile-ttl]

  migrate:
    build: .
    command: [migrate]
    environment:
      DATABASE_URL: *database-url
    depends_on:
      postgres: { condition: service_healthy }

  gateway:
    build: .
    restart: unless-stopped
    stop_grace_period: 35s
    environment:
      DATABASE_URL: *database-url
      REDIS_URL: redis://redis
      TILLGATE_ADMIN_KEY: ${TILLGATE_ADMIN_KEY:?set it in .env}
    # Keys travel in clear text, so open the POS ports only to a private network or a TLS proxy.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:7700:7700
      - 127.0.0.1:8081:8081
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_started }

volumes:
  ledger:
