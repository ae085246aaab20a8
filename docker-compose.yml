# Needs POSTGRES_PASSWORD and LOAMLIGHT_ADMIN_KEY in a .env file; see docs/deployment.md.
name: loamlight

x-loamlight: &loamlight
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  volumes:
    - models_store:/data/models_store
    - ${SSL_CERT_FILE:-/dev/null}:/etc/loamlight/authority.pem:ro
  depends_on:
    database:
      condition: service_healthy

x-settings: &settings
  LOAMLIGHT_DATABASE_URL: postgresql://loamlight@database/loamlight
  # Beside the URL, so that it may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  # An empty setting keeps its default.
  LOAMLIGHT_JOB_MEMORY_MB: ${LOAMLIGHT_JOB_MEMORY_MB:-}
  LOAMLIGHT_JOB_THREADS: ${LOAMLIGHT_JOB_THREADS:-1}
  LOAMLIGHT_KEEP_SCANS_DAYS: ${LOAMLIGHT_KEEP_SCANS_DAYS:-}
  LOAMLIGHT_LARGE_REQUESTS: ${LOAMLIGHT_LARGE_REQUESTS:-}
  LOAMLIGHT_LOG_LEVEL: ${LOAMLIGHT_LOG_LEVEL:-}
  LOAMLIGHT_WORKER_TIMEOUT_SECONDS: ${LOAMLIGHT_WORKER_TIMEOUT_SECONDS:-}
  SSL_CERT_FILE: ${SSL_CERT_FILE:+/etc/loamlight/authority.pem}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: loamlight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, loamlight]
      interval: 5s
      retries: 20

  api:
    <<: *loamlight
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    environment:
      <<: *settings
      LOAMLIGHT_ADMIN_KEY: ${LOAMLIGHT_ADMIN_KEY:?set LOAMLIGHT_ADMIN_KEY in .env}
      FORWARDED_ALLOW_IPS: "*" # only this machine reaches the port, and Docker hides its address
    ports:
      - "127.0.0.1:8000:8000" # other machines come through a proxy that adds TLS

  worker:
    <<: *loamlight
    command: [worker]
    environment: *settings
    healthcheck:
      disable: true # a worker serves no HTTP; the API's /ready reports on workers

volumes:
  database:
  models_store:
