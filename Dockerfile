FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --target-dir /target

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 user
COPY --from=build /target/release/deskgym /usr/local/bin/deskgym

# Everything outside the home folder stays root's, so agent code owns nothing that it can read.
ENV DESKGYM_HOST=0.0.0.0 DESKGYM_RUNTIME_DIR=/opt/deskgym DESKGYM_SECRET_FILE=/etc/deskgym-key
RUN deskgym setup && head -c 32 /dev/urandom | base64 > "$DESKGYM_SECRET_FILE"

USER 1000
EXPOSE 8000
CMD ["deskgym", "serve"]
