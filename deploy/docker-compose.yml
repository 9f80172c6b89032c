# Run `docker compose up` in the repository's root. docs/operations.md is the manual.
# Each service is given only the settings that it needs.
name: sportello

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Docker's own default keeps every line for ever.
  logging: {driver: local}

x-service: &service
  <<: *container
  build: {context: .., dockerfile: deploy/Dockerfile, target: service}
  init: true
  # Stages are handed back at once, but a push that has begun is finished.
  stop_grace_period: 30s
  # For a model that is served by the host.
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    env_check: {condition: service_completed_successfully}

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 60s

x-servers: &servers
  DATABASE_URL: ${DATABASE_URL:-postgresql://sportello:sportello@postgres/sportello}
  REDIS_URL: ${REDIS_URL:-redis://redis}
  LOG_LEVEL: ${LOG_LEVEL:-}
  PREVIEW_URL: ${PREVIEW_URL:-}
  TUNNEL: ${TUNNEL:-}

x-model: &model
  OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
  OPENROUTER_API_URL: ${OPENROUTER_API_URL:-}
  LLM_BASE_URL: ${LLM_BASE_URL:-}
  LLM_MODEL: ${LLM_MODEL:-}
  LLM_API_KEY: ${LLM_API_KEY:-}
  BEDROCK_MODEL_ID: ${BEDROCK_MODEL_ID:-}
  AWS_REGION: ${AWS_REGION:-}
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
  AWS_SESSION_TOKEN: ${AWS_SESSION_TOKEN:-}
  AWS_BEARER_TOKEN_BEDROCK: ${AWS_BEARER_TOKEN_BEDROCK:-}
  DEBUG_COST: ${DEBUG_COST:-}
  LLM_TIMEOUT: ${LLM_TIMEOUT:-}
  LLM_CONTEXT_TOKENS: ${LLM_CONTEXT_TOKENS:-}
  AGENT_MAX_ROUNDS: ${AGENT_MAX_ROUNDS:-}

x-caps: &caps
  JOB_MAX_COST: ${JOB_MAX_COST:-}
  RESEARCH_MAX_COST: ${RESEARCH_MAX_COST:-}
  PERSON_DAILY_MAX_COST: ${PERSON_DAILY_MAX_COST:-}
  DAILY_MAX_COST: ${DAILY_MAX_COST:-}
  TOKENS_PER_DOLLAR: ${TOKENS_PER_DOLLAR:-}

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    healthcheck: {<<: *health, test: [CMD, sportello, health, gateway]}
    environment:
      <<: [*servers, *caps]
      # Every address of the container. The port below decides who can reach it.
      GUI_HOST: 0.0.0.0
      LINK_HOST: &link_host ${LINK_HOST:-${GUI_HOST:-}}
      GUI_PORT: ${GUI_PORT:-3001}
      SITE_PORT: ${SITE_PORT:-3002}
      GUI_TOKEN: ${GUI_TOKEN:-}
      NO_GUI: ${NO_GUI:-}
      DISCORD_TOKEN: ${DISCORD_TOKEN:-}
      DISCORD_CLIENT_ID: ${DISCORD_CLIENT_ID:-}
      DISCORD_PING_AFTER: ${DISCORD_PING_AFTER:-}
      DISCORD_API_URL: ${DISCORD_API_URL:-}
      DISCORD_GATEWAY_URL: ${DISCORD_GATEWAY_URL:-}
      GUILD_IDS: ${GUILD_IDS:-}
      CHANNEL_ID: ${CHANNEL_ID:-}
      FOLLOW_MENTIONS: ${FOLLOW_MENTIONS:-}
      DIRECT_MESSAGES: ${DIRECT_MESSAGES:-}
      CHAT_ROLE_IDS: ${CHAT_ROLE_IDS:-}
      BUILD_ROLE_IDS: ${BUILD_ROLE_IDS:-}
      ADMIN_ROLE_IDS: ${ADMIN_ROLE_IDS:-}
      ADMIN_CHANNEL_ID: ${ADMIN_CHANNEL_ID:-}
      PAGE_EDITING: ${PAGE_EDITING:-}
      REQUESTS_PER_MINUTE: ${REQUESTS_PER_MINUTE:-}
      API_REQUESTS_PER_MINUTE: ${API_REQUESTS_PER_MINUTE:-}
      MAX_QUEUED_JOBS: ${MAX_QUEUED_JOBS:-}
      KEEP_EVENTS_DAYS: ${KEEP_EVENTS_DAYS:-}
    ports:
      - ${GUI_HOST:-127.0.0.1}:${GUI_PORT:-3001}:${GUI_PORT:-3001}
    # Holds the token that it makes if none is set, so that an upgrade logs nobody out.
    volumes: [gateway:/data]

  router:
    <<: *service
    command: [serve, router]
    healthcheck: {<<: *health, test: [CMD, sportello, health, router]}
    environment:
      <<: [*servers, *model, *caps]
      REQUESTS_PER_MINUTE: ${REQUESTS_PER_MINUTE:-}
      KEEP_EVENTS_DAYS: ${KEEP_EVENTS_DAYS:-}

  agent_worker:
    <<: *service
    command: [serve, agent_worker]
    healthcheck: {<<: *health, test: [CMD, sportello, health, agent_worker]}
    environment:
      <<: [*servers, *model, *caps]
      AGENT_CONCURRENCY: ${AGENT_CONCURRENCY:-}
      PAGE_LOOKS: ${PAGE_LOOKS:-}

  pipeline_worker:
    <<: *service
    command: [serve, pipeline_worker]
    healthcheck: {<<: *health, test: [CMD, sportello, health, pipeline_worker]}
    environment:
      <<: [*servers, *model, *caps]
      PAGE_LOOKS: ${PAGE_LOOKS:-}

  debug_worker:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile, target: browser}
    security_opt:
      - no-new-privileges:true
      # For Chromium's sandbox. Compose reads this path from the repository's root.
      - seccomp=deploy/seccomp.json
    command: [serve, debug_worker]
    healthcheck: {<<: *health, test: [CMD, sportello, health, debug_worker]}
    environment:
      <<: [*servers, *model, *caps]
      REVIEW_CHANGES: ${REVIEW_CHANGES:-}
      PAGE_EDITING: ${PAGE_EDITING:-}
      SPORTELLO_OFFLINE: ${SPORTELLO_OFFLINE:-}

  git_publisher:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile, target: publisher}
    command: [serve, git_publisher]
    healthcheck: {<<: *health, test: [CMD, sportello, health, git_publisher]}
    environment:
      <<: *servers
      PAGE_EDITING: ${PAGE_EDITING:-}
      GITHUB_TOKEN: ${GITHUB_TOKEN:-}
      GITHUB_REPO_OWNER: ${GITHUB_REPO_OWNER:-}
      GITHUB_REPO_NAME: ${GITHUB_REPO_NAME:-}
      GITHUB_REPO_URL: ${GITHUB_REPO_URL:-}
      GITHUB_API_URL: ${GITHUB_API_URL:-}
      SITE_REMOTE: ${SITE_REMOTE:-}
      SITE_BRANCH: ${SITE_BRANCH:-}
      SITE_URL: ${SITE_URL:-}
      LINK_HOST: *link_host
      SITE_PORT: ${SITE_PORT:-3002}
    volumes: [site:/data]

  play_server:
    <<: *service
    command: [serve, play_server]
    healthcheck: {<<: *health, test: [CMD, sportello, health, play_server]}
    environment:
      <<: *servers
      GUI_HOST: 0.0.0.0

  # Only one container can publish a port, and there may be several play servers.
  play_proxy:
    <<: *container
    image: haproxy:3.2-alpine
    user: haproxy
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports:
      - ${GUI_HOST:-127.0.0.1}:${SITE_PORT:-3002}:3002
    depends_on:
      play_server: {condition: service_started}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3002/.play/"]
      interval: 5s
      start_period: 60s

  # Runs only with `--profile tunnel`, and with TUNNEL set.
  tunnel:
    <<: *service
    profiles: [tunnel]
    build: {context: .., dockerfile: deploy/Dockerfile, target: tunnel}
    command: [tunnel]
    environment:
      <<: *servers
      # Where it finds SITE_PORT.
      GUI_HOST: play_proxy

  # Stops the start if Compose would misread `.env`, which no service could tell.
  env_check:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile, target: service}
    entrypoint: [python, -P, -m, sportello.compose_env]
    restart: "no"
    network_mode: none
    # The folder, because mounting a file that is missing would make a folder of its name.
    volumes: ["..:/project:ro"]
    environment: {SPORTELLO_ENV_FILE: /project/.env}

  postgres:
    <<: *container
    image: postgres:17
    user: postgres
    # A service's process holds nine at most.
    command: [postgres, -c, max_connections=200, -c, jit=off]
    # It publishes no port, so only the services above can try this password.
    environment:
      POSTGRES_USER: sportello
      POSTGRES_PASSWORD: sportello
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because the image's first-run server listens on its socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, sportello]
      interval: 2s
      retries: 30

  redis:
    <<: *container
    image: redis:7
    user: redis
    # Nothing in it needs keeping: the sweeper refills it from PostgreSQL.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  gateway:
  postgres:
  site:
