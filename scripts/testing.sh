# Part of scripts/test and scripts/audit: how they build, and what they install.

# Incremental builds cost more from cold than they save.
export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0}
# Packages are compiled as they are imported, and that must be kept.
unset PYTHONDONTWRITEBYTECODE

# `cargo test`, with clippy as our crate's compiler. A pass of `cargo clippy` would read every crate a second time.
cargo_test() { RUSTC_WORKSPACE_WRAPPER=$PWD/scripts/rustc-with-clippy cargo test --locked "$@"; }

has() { command -v "$@" >/dev/null; }

# Installs the Debian packages that it is given, and those of the usual ones that are missing.
install_programs() {
  local packages=("$@")
  if [ -z "${CHROMIUM:-}" ] && [ "$(id -u)" = 0 ] && has apt-get; then
    has chromium chromium-browser google-chrome || packages+=(chromium chromium-headless-shell fonts-dejavu-core)
  elif [ -z "${CHROMIUM:-}" ]; then
    has chromium chromium-browser google-chrome || .venv/bin/playwright install chromium
  fi
  # The tests of a Space's frame make their certificate with it.
  has openssl || packages+=(openssl)
  # The shell's tests compare these with what they do unconfined, from /usr/bin.
  ls /usr/bin/{git,make,cc,node} &>/dev/null || packages+=(git make gcc libc6-dev nodejs)
  if [ ${#packages[@]} -gt 0 ]; then
    [ "$(id -u)" = 0 ] || { echo "error: the tests need these Debian packages: ${packages[*]}" >&2; exit 1; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
  fi
}

# Unpacked and not installed, as the package would start a server on port 80.
fetch_nginx() {
  if ! has nginx && [ ! -x .venv/nginx/usr/sbin/nginx ]; then
    [ "$(id -u)" != 0 ] || apt-get update -qq
    mkdir -p .venv/nginx
    (cd .venv/nginx && apt-get download -qq nginx && dpkg --extract nginx_*.deb . && rm nginx_*.deb)
  fi
}

# A second run waits for the first.
set_up_runtime() {
  "${DESKGYM_TEST_BINARY:-build/debug/deskgym}" setup --runtime-dir "${TMPDIR:-/tmp}/deskgym-test-runtime-$(id -u)" >/dev/null
}

done_with() { echo "== $1: done after $SECONDS s"; }
