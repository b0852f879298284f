# Goes before the steps that make a task's /app. CONTEXT holds the files of its environment/.
set -e

# Docker's COPY: a folder stands for its contents, and a source may be a pattern.
copy_to() {
  local target=$1 pattern source IFS=
  shift
  for pattern; do
    for source in "$CONTEXT"/$pattern; do
      if [ -d "$source" ]; then
        mkdir -p "$target"
        cp -R "$source/." "$target"
      else
        mkdir -p "${target%/*}"
        cp "$source" "$target"
      fi
    done
  done
}
