# Two replicas on one Redis, on this machine's ports 7878 and 7879.
# This file has never been run: the project's tests have no Docker engine.
#
#   export DONEWHEN_TOKEN=$(openssl rand -hex 32) REDIS_PASSWORD=$(openssl rand -hex 32) ANTHROPIC_API_KEY=...
#   docker compose --file ops/deploy/compose.yaml up --build
name: donewhen

x-replica: &replica
  build:
    context: ../..
    dockerfile: ops/deploy/Dockerfile
  environment:
    DONEWHEN_STORE: redis://:${REDIS_PASSWORD:?}@redis:6379
    DONEWHEN_TOKEN: ${DONEWHEN_TOKEN:?}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  depends_on:
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:7878:7878"]
  second:
    <<: *replica
    ports: ["127.0.0.1:7879:7878"]
  redis:
    image: redis:8
    command: [redis-server, /etc/redis.conf, --bind, 0.0.0.0, --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
    restart: unless-stopped
    volumes: ["../redis.conf:/etc/redis.conf:ro", "log:/data"]

volumes:
  log:
