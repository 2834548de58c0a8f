# Hookcell's servers: serve, gateway, mcp --listen and console.
# `just release` copies this directory to dist/container, and adds the binary and the licences.

# Its glibc must be at least as new as that of the system that built the binary.
ARG BASE=debian:trixie-slim
FROM ${BASE}

# tini passes signals on, and reaps what an MCP server leaves behind.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 hookcell \
    && useradd --uid 10001 --gid 10001 --home-dir /data --shell /usr/sbin/nologin hookcell \
    && install -d -m 700 -o 10001 -g 10001 /data

COPY hookcell hookcell-health /usr/local/bin/
COPY hookcell.toml /config/hookcell/
COPY LICENSE THIRD-PARTY-NOTICES /usr/share/doc/hookcell/

LABEL org.opencontainers.image.title="Hookcell" \
      org.opencontainers.image.description="Sandboxed guardrails for AI agents" \
      org.opencontainers.image.licenses="MIT"

# State, the audit log, the console's tokens and compiled code all go below the home directory.
ENV HOME=/data XDG_CONFIG_HOME=/config
# Numbers, so that Kubernetes can tell that it is not root.
USER 10001:10001

# The build fails here if the binary is for another processor, or for a newer glibc.
RUN ["hookcell", "--version"]

VOLUME ["/data"]
EXPOSE 8484 8485 8486
STOPSIGNAL SIGTERM
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["hookcell-health"]
ENTRYPOINT ["tini", "--", "hookcell"]
CMD ["serve", "--listen", "0.0.0.0:8484"]
