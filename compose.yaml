# One gateway on PostgreSQL and Redis. Make the two secrets once, then start it:
#
#   printf 'POSTGRES_PASSWORD=%s\nTILLGATE_ADMIN_KEY=%s\n' \
#     "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env
#   docker compose up --build
#
# For a Redis replica, Sentinels, Prometheus and Grafana too: cat monitoring/compose.env >> .env

x-database-url: &database-url postgres://tillgate:${POSTGRES_PASSWORD:?set it in .env}@postgres/tillgate

x-sentinel: &sentinel
  profiles: [full]
  image: redis:7
  restart: unless-stopped
  # By address, since a stopped container's name no longer resolves. Sentinel keeps what it learns
  # in this file, so a restart must not write it again.
  command:
    - sh
    - -ec
    - |
      if [ ! -f sentinel.conf ]; then
        master=$$(getent ahostsv4 redis)
        printf 'sentinel %s\n' "monitor tillgate $${master%% *} 6379 2" \
          'down-after-milliseconds tillgate 2000' 'failover-timeout tillgate 10000' > sentinel.conf
      fi
      exec redis-server sentinel.conf --sentinel
  depends_on: [redis, redis-replica]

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
      REDIS_URL: ${GATEWAY_REDIS_URL-redis://redis}
      REDIS_SENTINELS: ${GATEWAY_REDIS_SENTINELS-}
      REDIS_MASTER_NAME: ${GATEWAY_REDIS_SENTINELS:+tillgate}
      TILLGATE_ADMIN_KEY: ${TILLGATE_ADMIN_KEY:?set it in .env}
    # Keys travel in clear text, so open the POS ports only to a private network or a TLS proxy.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:7700:7700
      - 127.0.0.1:8081:8081
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_started }

  redis-replica:
    profiles: [full]
    image: redis:7
    restart: unless-stopped
    command: redis-server --save '' --maxmemory 256mb --maxmemory-policy volatile-ttl --replicaof redis 6379
    depends_on: [redis]

  sentinel-1: *sentinel
  sentinel-2: *sentinel
  sentinel-3: *sentinel

  prometheus:
    profiles: [full]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    profiles: [full]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    # Anyone on this machine may look, and there is no account with a well-known password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tillgate.json
    volumes:
      - ./monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/tillgate.yml:ro
      - ./monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/tillgate.yml:ro
      - ./monitoring/grafana/dashboard.json:/etc/grafana/dashboards/tillgate.json:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]

volumes:
  ledger:
  metrics:
