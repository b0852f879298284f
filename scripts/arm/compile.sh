# Part of scripts/check-arm. Cross-builds the binary, and the test program that holds the ledger.

TARGET=aarch64-unknown-linux-gnu

# Without rustup's target, Debian's compiler is used, as a standard library fits only the compiler that built it.
choose_rustc() {
  [ -d "$(rustc --print sysroot)/lib/rustlib/$TARGET" ] && return
  if [ ! -d "$tools/usr/lib/rustlib/$TARGET" ]; then
    update_lists amd64
    update_lists arm64
    unpack_with_needs amd64 "$tools" rustc-web || { echo "run: rustup target add $TARGET" >&2; exit 1; }
    unpack arm64 "$tools" libstd-rust-web-dev
  fi
  export RUSTC=$tools/usr/bin/rustc
}

# A compiler that the host has installed finds its own C library.
choose_cc() {
  local cc
  cc=$(command -v aarch64-linux-gnu-gcc)
  export CC_aarch64_unknown_linux_gnu=$cc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$cc
  if [ "$cc" = "$tools/usr/bin/aarch64-linux-gnu-gcc" ]; then
    export CFLAGS_aarch64_unknown_linux_gnu=--sysroot=$tools
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS=-Clink-arg=--sysroot=$tools
  fi
}

# Leaves both programs in build/arm/programs. Level 1 is fast enough to emulate, and compiles far sooner.
compile() {
  choose_rustc
  choose_cc
  mkdir -p "$work/programs"
  CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_INCREMENTAL=true \
    cargo build --locked --release --target "$TARGET" --target-dir "$work/cargo" --bin deskgym --test desks \
    --message-format json-render-diagnostics >"$work/cargo.json"
  cp "$work/cargo/$TARGET/release/deskgym" "$work/programs/deskgym"
  cp "$(grep -Po '"executable":"\K[^"]*/deps/[^"]*' "$work/cargo.json")" "$work/programs/ledger-test"
}
