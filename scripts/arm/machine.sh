# Part of scripts/check-arm. Makes the emulated machine's kernel and disks, and runs it.

KERNEL=${KERNEL:-arm64}
kernel=$work/kernel-$KERNEL
SYSTEM_PACKAGES=(
  base-files base-passwd bash bc busybox-static coreutils dash diffutils file findutils gcc git grep gzip libc-bin
  libc6-dev make mawk media-types nodejs perl-base python3 python3-venv sed tar tzdata util-linux xz-utils
)
# What the tests import. OpenEnv does without gradio, which would take minutes to load.
TEST_PACKAGES=(
  fastapi 'fastmcp<4' httpx jsonschema pyyaml requests uvicorn websockets "$(grep '^pytest==' tests/requirements.txt)"
)
# Emulation would break every limit on time. So the machine's clock counts instructions, this many a nanosecond.
# A sleep then lasts that many times as long on the host's clock.
INSTRUCTIONS_PER_NS=8

# The newest kernel, and an initramfs that mounts the disks. The tests need Landlock ABI 6, which is Linux 6.12.
make_kernel() {
  local recipe modules
  recipe=$(cat scripts/arm/boot)
  is_made "$kernel" "$recipe" && return
  update_lists arm64
  rm -rf "$kernel"
  local files=$kernel/files initramfs=$kernel/initramfs
  mkdir -p "$files"/usr/{bin,lib} "$initramfs/modules"
  ln -s usr/bin usr/lib "$files"
  unpack arm64 "$files" busybox-static \
    "$(apt_for arm64 apt-cache pkgnames linux-image- | grep -Ex "linux-image-[0-9.]+(-[0-9]+|\+deb[0-9]+)-$KERNEL" | sort -V | tail -1)"
  local version
  version=$(ls "$files/lib/modules")
  (exec -a depmod kmod --basedir "$files" "$version")
  modules=$(exec -a modprobe kmod --dirname "$files" --set-version "$version" --config /dev/null --show-depends \
    --all virtio_mmio virtio_blk crc32c_generic ext4)
  awk '$1 == "insmod" && !seen[$2]++ { print $2 }' <<<"$modules" | cat -n | while read -r order module; do
    xz --decompress --stdout --force "$module" >"$initramfs/modules/$((order + 10)).ko"
  done
  cp "$files/bin/busybox" "$initramfs"
  install -m 755 scripts/arm/boot "$initramfs/init"
  (cd "$initramfs" && find . | cpio --quiet --create --format newc) >"$kernel/initrd"
  mv "$files/boot/vmlinuz-$version" "$kernel/vmlinuz"
  rm -r "$files" "$initramfs"
  note_made "$kernel" "$recipe"
}

# pip_for_arm FOLDER ARGUMENT... The host's Python is the machine's version, so it can compile the modules.
pip_for_arm() {
  local platforms=(--platform manylinux2014_aarch64) glibc
  glibc=$(getconf GNU_LIBC_VERSION)
  for minor in $(seq 17 "${glibc##*.}"); do platforms+=(--platform "manylinux_2_${minor}_aarch64"); done
  /usr/bin/python3 -m pip install --quiet --root-user-action ignore --no-warn-conflicts --only-binary :all: \
    "${platforms[@]}" --target "$@"
}

# The shell's packages, where the tests keep them. Under emulation `deskgym setup` would take too long over it.
add_shell_packages() {
  local pins=src/sandbox/runtime/shell-packages.txt venv=/tmp/deskgym-test-runtime-0/shell/venv
  local packages=$1$venv/lib/$2/site-packages
  pip_for_arm "$packages" --no-deps --requirement "$pins"
  mv "$packages/bin" "$1$venv"
  rm -rf "$1$venv/bin/__pycache__"
  sed -i "1s|^#!/usr/bin/python3.*|#!$venv/bin/python|" "$1$venv"/bin/*
  { echo "# /usr/bin/$2" && cat "$pins"; } >"$1$venv/installed.txt"
}

make_system_disk() {
  local root=$work/system python openenv recipe
  openenv=$(grep '^openenv==' tests/requirements.txt)
  recipe=("${SYSTEM_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "$openenv" "$(cat src/sandbox/runtime/shell-packages.txt)")
  is_made "$root" "${recipe[@]}" && return
  update_lists arm64
  rm -rf "$root" "$root.img"
  mkdir -p "$root"/usr/{bin,sbin,lib} "$root/repository"
  ln -s usr/bin usr/sbin usr/lib "$root"
  unpack_with_needs arm64 "$root" "${SYSTEM_PACKAGES[@]}"
  # What the packages' installation scripts would do.
  cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
  cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
  ln -s mawk "$root/usr/bin/awk"
  ln -s gcc "$root/usr/bin/cc"
  ln -s which.debianutils "$root/usr/bin/which"
  python=$(readlink "$root/usr/bin/python3")
  /usr/bin/python3 -m compileall -q -s "$root" -p / "$root/usr/lib/$python"

  pip_for_arm "$root/opt/tests" "${TEST_PACKAGES[@]}"
  pip_for_arm "$root/opt/tests" --no-deps --upgrade "$openenv"
  add_shell_packages "$root" "$python"
  mke2fs -q -t ext4 -O ^has_journal -d "$root" "$root.img" 8G >/dev/null
  rm -rf "$root"
  note_made "$root" "${recipe[@]}"
}

# Runs each argument as a command, and fails unless the machine reports that all of them passed.
run_in_machine() {
  run=$(mktemp -d "$work/run-XXXXXX")
  trap 'rm -rf "$run"' EXIT
  mkdir "$run/files"
  cp -r pyproject.toml python scripts tests "$run/files"
  cp -r "$work/programs" "$run/files/build"
  printf '%s\n' "$@" >"$run/files/commands"
  mke2fs -q -t ext4 -O ^has_journal -d "$run/files" "$run/files.img" 1G >/dev/null

  local qemu=(
    qemu-system-aarch64 -L "$tools/usr/share/qemu" -nodefaults -nic none -display none -no-reboot
    -machine virt -cpu neoverse-n1 -m 6G -icount shift=0
  )
  # The timer ticks 62.5 million times in a billion instructions. The kernel is told that it is faster.
  "${qemu[@]}" -machine dumpdtb="$run/machine.dtb"
  fdtput "$run/machine.dtb" /timer clock-frequency $((62500000 * INSTRUCTIONS_PER_NS))
  TMPDIR=$run "${qemu[@]}" -dtb "$run/machine.dtb" -kernel "$kernel/vmlinuz" -initrd "$kernel/initrd" \
    -append 'console=ttyAMA0 quiet panic=-1 mitigations=off' -serial stdio \
    -drive "if=none,id=files,format=raw,file=$run/files.img" -device virtio-blk-device,drive=files \
    -drive "if=none,id=system,format=raw,snapshot=on,file=$work/system.img" -device virtio-blk-device,drive=system \
    </dev/null | tee "$run/console"
  grep -q '^check-arm: all passed' "$run/console"
}
