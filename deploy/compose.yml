# Runs the console beside MaiBot. Copy this file into MaiBot's folder as docker-compose.override.yml, and put the
# console's source in the folder mcp-console there. docs/getting-started.md has the steps.
services:
  mcp-console:
    build: ${MCP_CONSOLE_SOURCE:-./mcp-console}
    command:
      - serve
      - --config=/config/bot_config.toml
      - --data-dir=/data/console
      - --listen=0.0.0.0:8741
      # The name under which MaiBot reaches the console.
      - --trusted-host=mcp-console
    environment:
      TZ: ${TZ:-Asia/Shanghai}
    ports:
      # Whoever signs in can run commands, so only this machine gets the pages.
      - 127.0.0.1:8741:8741
    volumes:
      # The folder, not the file: MaiBot sometimes replaces the file, and routing adds one beside it.
      - ./docker-config/mmc:/config
      - mcp-console:/data
    networks:
      - maim_bot
    depends_on:
      mcp-console-access:
        condition: service_completed_successfully
    restart: unless-stopped
    # Calls in flight get 5 seconds, and then the services are stopped.
    stop_grace_period: 20s
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  # Lets the console's user write MaiBot's config, and exits. It takes root's files, since only an owner can lease a
  # file, and shares those of other users. MaiBot makes its file anew when it upgrades: the folder's default ACL keeps
  # that one writable.
  mcp-console-access:
    build: ${MCP_CONSOLE_SOURCE:-./mcp-console}
    user: "0:0"
    entrypoint:
      - sh
      - -c
      - |
        setfacl -m u:10001:rwX,d:u:10001:rwX /config || chown 10001 /config
        find /config -maxdepth 1 -type f \( -name bot_config.toml -o -name 'mcp-*.toml' \) \
          \( -user root -exec chown 10001 {} \; -o -exec setfacl -m u:10001:rw {} \; \)
    volumes:
      - ./docker-config/mmc:/config
      # Without this, each run would leave a nameless volume behind.
      - mcp-console:/data
    network_mode: none
    healthcheck:
      disable: true

networks:
  maim_bot:

volumes:
  mcp-console:
