# Four images: `service`, `publisher` (with git), `browser` (Chromium) and `tunnel` (cloudflared).

FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/app
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra bedrock --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --extra bedrock --no-editable
# Libraries, fonts and sprites for pages. If they cannot be fetched, the folder stays empty.
ARG NPM_CONFIG_REGISTRY
RUN mkdir -p /var/cache/sportello && /app/bin/python -m shared.site.page_lib.installing

FROM python:3.12-slim-bookworm AS service
RUN useradd --create-home --uid 1000 sportello && install -d -o sportello -m 700 /data
COPY --from=build /app /app
COPY --from=build /var/cache/sportello /var/cache/sportello
ENV PATH=/app/bin:$PATH SPORTELLO_HOME=/data MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=131072
USER sportello
ENTRYPOINT ["sportello"]

FROM service AS publisher
USER root
# GitPython needs procps to end a git command that has timed out.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client procps \
    && rm -rf /var/lib/apt/lists/*
USER sportello

FROM service AS browser
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
       chromium-headless-shell fonts-liberation fonts-dejavu-core fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
USER sportello

FROM service AS tunnel
COPY --from=cloudflare/cloudflared:latest /usr/local/bin/cloudflared /usr/local/bin/
