# PostgreSQL, an API process and a worker on one host. See docs/production.md.
name: outboxd

x-outboxd: &outboxd
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    DATABASE_URL: postgres://outboxd@postgres/outboxd
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: ${OUTBOXD_DATABASE_PASSWORD:?set it in deploy/.env}
  # OUTBOXD_SMTP_URL and any other setting.
  env_file:
    - path: outboxd.env
      required: false
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-long-running: &long-running
  <<: *outboxd
  restart: unless-stopped
  # Longer than any destination's timeout_ms, or a stop repeats the attempts under way.
  stop_grace_period: 60s
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      OUTBOXD_DATABASE_PASSWORD: ${OUTBOXD_DATABASE_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql
      - ./create-database.sql:/docker-entrypoint-initdb.d/create-database.sql:ro
    healthcheck:
      # Over TCP, which stays closed until the first start has created the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 60

  migrate:
    <<: *outboxd
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *long-running
    command: [api]
    # It speaks plain HTTP: put a proxy that ends TLS in front. Seen from the container, a proxy on this host has
    # the address of the network's gateway. The log names it: set OUTBOXD_TRUSTED_PROXIES to that in outboxd.env.
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *long-running
    command: [worker]

volumes:
  postgres:
