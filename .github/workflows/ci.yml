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
          # A test looks through the history for files that have moved.
          fetch-depth: 0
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
      - run: scripts/audit

  wheel:
    if: github.event_name == 'push' && (github.ref == 'refs/heads/main' || github.ref_type == 'tag')
    needs: test
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # On Debian 12, as a wheel needs the glibc that built it, and the runner's is newer.
      - name: Build the wheel
        run: |
          docker run --rm --volume "$PWD:/source" --workdir /source rust:1.95-bookworm sh -c \
            'apt-get update -qq && apt-get install -y -qq --no-install-recommends python3 && scripts/build-wheel'
      - name: Install it, and solve a task of each desk
        run: WHEEL=$(echo build/wheels/*.whl) scripts/check-install venv
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.architecture }}
          path: build/wheels/*.whl
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: wheel-*
          merge-multiple: true
      # A release that was drawn up on GitHub's page is already there.
      - name: Attach the wheels to the tag's release
        run: |
          if gh release view "$GITHUB_REF_NAME" >/dev/null; then
            gh release upload "$GITHUB_REF_NAME" ./*.whl --clobber
          else
            gh release create "$GITHUB_REF_NAME" ./*.whl --verify-tag --notes "CHANGELOG.md says how to upgrade."
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  # Pushes each architecture's images without a tag. `wheel` has shown that the server works on both.
  image:
    needs: wheel
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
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

      # The cache stops short of the stage `image`, which draws the secret: pull requests can read it.
      - name: Build the cached stages
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/${{ matrix.architecture }}
          target: runtime
          outputs: type=cacheonly
          cache-from: type=gha,scope=${{ matrix.architecture }}
          cache-to: type=gha,scope=${{ matrix.architecture }},mode=max,ignore-error=true

      # Each image draws its own secret. Without provenance, a digest names one image rather than an index.
      - id: plain
        name: Push the image
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/${{ matrix.architecture }}
          outputs: type=image,name=${{ env.IMAGE }},push-by-digest=true,name-canonical=true,push=true
          provenance: false
          labels: ${{ steps.metadata.outputs.labels }}
          cache-from: type=gha,scope=${{ matrix.architecture }}
          no-cache-filters: image
      - id: arena
        name: Push the Arena's image
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/${{ matrix.architecture }}
          outputs: type=image,name=${{ env.IMAGE }},push-by-digest=true,name-canonical=true,push=true
          provenance: false
          labels: ${{ steps.metadata.outputs.labels }}
          build-args: |
            UNSEEDED=window
            IGNORE_SEED=true
            ISOLATION=best-effort
          cache-from: type=gha,scope=${{ matrix.architecture }}
          no-cache-filters: image

      - name: Note their digests
        run: |
          mkdir digests
          echo "$IMAGE@${{ steps.plain.outputs.digest }}" > digests/plain-${{ matrix.architecture }}
          echo "$IMAGE@${{ steps.arena.outputs.digest }}" > digests/arena-${{ matrix.architecture }}
      - uses: actions/upload-artifact@v7
        with:
          name: digests-${{ matrix.architecture }}
          path: digests
          if-no-files-found: error

  # A tag moves only once both architectures are there. It names an index of the two.
  publish:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: digests-*
          merge-multiple: true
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
      - name: Tag the images
        run: |
          for tag in $TAGS; do
            docker buildx imagetools create --tag "$tag" "$(cat plain-amd64)" "$(cat plain-arm64)"
          done
          docker buildx imagetools create --tag "$IMAGE:arena" "$(cat arena-amd64)" "$(cat arena-arm64)"
        env:
          TAGS: ${{ steps.metadata.outputs.tags }}
