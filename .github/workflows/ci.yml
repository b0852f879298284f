name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

# One run at a time for each ref, so that an older commit's image never replaces a newer one's.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    # Linux 6.17 or later. The sandbox's tests need 6.12, which ubuntu-22.04 lacks.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # The image's own Debian, Rust and Python, and root, as whom the tests cover more.
      image: rust:1.95-bookworm
      # Each sandbox test has a control that must succeed unconfined, so Docker may forbid nothing.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          uname -r
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends python3-venv bzip2
          rustup component add clippy rustfmt
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The tests take a newer Python from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v5
        with:
          path: |
            /usr/local/cargo/registry
            build
          key: cargo-1.95-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
      - run: scripts/test
        env:
          CARGO_INCREMENTAL: "0"

  publish:
    if: github.event_name == 'push' && (github.ref == 'refs/heads/main' || github.ref_type == 'tag')
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the image
        run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - id: metadata
        uses: docker/metadata-action@v6
        with:
          images: ${{ env.IMAGE }}
          flavor: latest=false
          tags: |
            type=raw,value=latest,enable=${{ github.ref_type == 'branch' }}
            type=ref,event=tag
            type=sha

      # The cache stops short of the stage `image`, which draws the secret: pull requests can read it.
      - name: Build the cached stages
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64
          target: runtime
          outputs: type=cacheonly
          cache-from: type=gha
          cache-to: type=gha,mode=max,ignore-error=true

      # Each image draws its own secret. Without provenance, a tag names one image rather than an index.
      - name: Publish the image
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64
          push: true
          provenance: false
          tags: ${{ steps.metadata.outputs.tags }}
          labels: ${{ steps.metadata.outputs.labels }}
          cache-from: type=gha
          no-cache-filters: image
      - name: Publish the Arena's image
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64
          push: true
          provenance: false
          tags: ${{ env.IMAGE }}:arena
          labels: ${{ steps.metadata.outputs.labels }}
          build-args: |
            UNSEEDED=window
            IGNORE_SEED=true
            ISOLATION=best-effort
          cache-from: type=gha
          no-cache-filters: image
