# Part of scripts/check-arm. Downloads and unpacks Debian's packages, with apt's state kept apart from the host's.

# Whether $1 was last made from the other arguments. `note_made` says that it was.
is_made() { [ "$(cat "$1.made" 2>/dev/null)" = "$(echo "${*:2}" | sha256sum)" ]; }
note_made() { echo "${*:2}" | sha256sum >"$1.made"; }

# apt_for ARCHITECTURE PROGRAM ARGUMENT...
apt_for() {
  local state=$work/apt-$1
  "$2" -qq -o APT::Architecture="$1" -o APT::Architectures="$1" -o APT::Sandbox::User="$(id -un)" \
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null "${@:3}"
}

# Fetches the lists of the host's Debian mirrors. For amd64, what the host has counts as installed.
update_lists() {
  local state=$work/apt-$1
  mkdir -p "$state"/{lists,archives}/partial
  if [ "$1" = amd64 ]; then cp /var/lib/dpkg/status "$state"; else : >"$state/status"; fi
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >"$work/sources.list"
  [ -s "$work/sources.list" ] || { echo "apt knows no Debian mirror; run apt-get update" >&2; exit 1; }
  apt_for "$1" apt-get update
}

# unpack ARCHITECTURE FOLDER PACKAGE... takes the packages alone. `unpack_with_needs` adds what they depend on.
unpack() {
  local downloads=$work/apt-$1/archives
  (cd "$downloads" && apt_for "$1" apt-get download "${@:3}")
  extract_downloads "$downloads" "$2"
}

unpack_with_needs() {
  apt_for "$1" apt-get install --yes --download-only --no-install-recommends "${@:3}"
  extract_downloads "$work/apt-$1/archives" "$2"
}

extract_downloads() {
  mkdir -p "$2"
  for package in "$1"/*.deb; do
    [ -e "$package" ] || continue
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$2"
    rm "$package"
  done
}

unpack_tools() {
  local packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm cpio kmod e2fsprogs device-tree-compiler)
  is_made "$tools" "${packages[@]}" && return
  update_lists amd64
  unpack_with_needs amd64 "$tools" "${packages[@]}"
  note_made "$tools" "${packages[@]}"
}
