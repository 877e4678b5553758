FROM rust:1.96-trixie AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM python:3.13-slim-trixie AS uv
RUN pip install --no-cache-dir uv

FROM node:24-trixie-slim
# Without a Python here, uvx would download one. compose.yml needs acl.
RUN apt-get update \
    && apt-get install -y --no-install-recommends acl ca-certificates git python3 tini \
    && rm -rf /var/lib/apt/lists/*
# The id is high so that no user of the host shares it. A new volume takes its owner from these folders.
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home mcp-console \
    && install -d -o mcp-console -g mcp-console /config /data
COPY --from=uv /usr/local/bin/uv /usr/local/bin/uvx /usr/local/bin/
COPY --from=build /source/target/release/mcp-console /usr/local/bin/

USER 10001:10001
# npx and uvx keep their downloads under HOME, so these outlast the container.
ENV HOME=/data
# This folder has no config, so a command given to `docker exec` takes the running console's files.
WORKDIR /data
VOLUME ["/config", "/data"]
EXPOSE 8741
HEALTHCHECK --start-period=10s \
    CMD ["node", "-e", "fetch('http://127.0.0.1:8741/healthz').then(answer => process.exit(answer.ok ? 0 : 1))"]
# tini reaps the processes that services leave behind.
ENTRYPOINT ["tini", "--", "mcp-console"]
CMD ["serve", "--config=/config/bot_config.toml", "--data-dir=/data/console", "--listen=0.0.0.0:8741"]
