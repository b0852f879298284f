FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
ENV CARGO_TARGET_DIR=/target
# The dependencies alone, so that a change to the source does not build them again.
COPY Cargo.toml Cargo.lock ./
RUN mkdir src benches \
    && for name in $(grep -A1 '^\[\[bench]]' Cargo.toml | cut -s -d '"' -f 2); do touch "benches/$name.rs"; done \
    && echo 'fn main() {}' | tee build.rs > src/main.rs \
    && cargo build --release --locked \
    && cargo clean --release --package deskgym \
    && rm -r src
COPY build.rs ./
COPY migrations migrations
COPY static static
COPY templates templates
COPY src src
# A push to a Space deletes nothing, and a module that is there at both its old and its new path does not compile.
COPY deploy/removed-files.txt deploy/
RUN grep -v '^#' deploy/removed-files.txt | xargs rm -f
RUN cargo build --release --locked

FROM debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 tzdata \
    && rm -rf /var/lib/apt/lists/*
ENV DESKGYM_RUNTIME_DIR=/opt/deskgym

# pip is needed only here.
FROM base AS runtime
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY --from=build /target/release/deskgym /usr/local/bin/deskgym
# Further pip requirements, for every episode's shell.
ARG PIP
RUN PIP_NO_CACHE_DIR=1 DESKGYM_PIP="$PIP" deskgym setup

# Your own tasks, if there is a tasks/. COPY needs one source that exists.
# An archive keeps the hidden files and the modes that a push to a Space would drop.
FROM base AS own
COPY LICENSE task[s] /srv/tasks/
RUN cd /srv/tasks && for archive in *.tar.gz; do \
        [ ! -f "$archive" ] || { tar --no-same-owner -xzf "$archive" && rm "$archive" && touch .unpacked; } || exit; \
    done

# The apt packages that their Harbor folders name.
FROM base AS wanted
COPY --from=runtime /opt/deskgym /opt/deskgym
COPY --from=build /target/release/deskgym /usr/local/bin/deskgym
COPY --from=own /srv/tasks /srv/tasks
RUN deskgym setup --tasks-dir /srv/tasks --list-apt > /apt-packages.txt

# One that Debian lacks stops no other. The folders that need it are refused.
FROM base AS programs
COPY --from=wanted /apt-packages.txt /tmp/
RUN if [ -s /tmp/apt-packages.txt ]; then \
        apt-get update; \
        for package in $(cat /tmp/apt-packages.txt); do \
            DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends --no-remove \
                -o APT::Cmd::Pattern-Only=true "$package" || true; \
        done; \
    fi \
    && rm -rf /var/lib/apt/lists/* /tmp/apt-packages.txt

# The pip packages of your own tasks, and the builds of the Harbor folders, which only the server may read.
FROM programs AS tasks
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY --from=runtime /opt/deskgym /opt/deskgym
COPY --from=build /target/release/deskgym /usr/local/bin/deskgym
ARG PIP
COPY --from=own /srv/tasks /srv/tasks
RUN PIP_NO_CACHE_DIR=1 DESKGYM_PIP="$PIP" deskgym setup --tasks-dir /srv/tasks \
    && if [ -d /opt/deskgym/harbor ]; then chown -R 1000 /opt/deskgym/harbor; fi

# Where an exported Harbor task's agent works. It lacks the binary, which can print any answer.
FROM base AS agent
COPY --from=runtime /opt/deskgym /opt/deskgym
ENV PATH=/opt/deskgym/shell/venv/bin:$PATH MPLBACKEND=Agg
WORKDIR /app

# Everything that agent code can read stays root's.
FROM programs AS image
COPY --from=tasks /opt/deskgym /opt/deskgym
COPY --from=build /target/release/deskgym /usr/local/bin/deskgym
ARG PIP
ENV DESKGYM_PIP=$PIP
# The binary can be run but not read, so even without Landlock nobody can patch a copy of it.
# The log goes in the home folder. A new volume that is mounted there takes on its owner.
RUN chmod 711 /usr/local/bin/deskgym \
    && deskgym setup --links \
    && useradd --create-home --uid 1000 user \
    && head -c 32 /dev/urandom | base64 > /etc/deskgym-key
COPY --from=own /srv/tasks /srv/tasks

# For a host that sets no variables. Blank means the default.
ARG INTERFACE
ARG UNSEEDED
ARG WINDOW_S
ARG IGNORE_SEED
ARG ISOLATION
ARG TASKS_DIR
ENV DESKGYM_INTERFACE=$INTERFACE DESKGYM_UNSEEDED=$UNSEEDED DESKGYM_WINDOW_S=$WINDOW_S \
    DESKGYM_IGNORE_SEED=$IGNORE_SEED DESKGYM_ISOLATION=$ISOLATION DESKGYM_TASKS_DIR=$TASKS_DIR \
    DESKGYM_HOST=0.0.0.0 DESKGYM_SECRET_FILE=/etc/deskgym-key DESKGYM_BUCKET=/data

USER 1000
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${DESKGYM_PORT:-8000} && printf 'GET /health HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q healthy <&3"]
CMD ["deskgym", "serve"]
