#!/usr/bin/env bash
# Runs the GPU back end's own tests, and the physics and field tests on it.
# Without a GPU it says so, and ends with status 77.
#
#   test_gpu.sh               build and run here
#   test_gpu.sh build FOLDER  only build, into FOLDER, for a GPU machine that has no Rust
#   test_gpu.sh run FOLDER    only run what is in FOLDER
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")

build() {
  local built name
  built=$(cargo test --manifest-path "$root/Cargo.toml" --release --workspace --lib --test physics --test fields \
    --no-run --message-format json)
  mkdir -p "$1"
  for name in planarem_cuda physics fields; do
    cp "$(sed -n 's/.*"executable":"\([^"]*\/'$name'-[^"]*\)".*/\1/p' <<<"$built")" "$1/$name"
  done
}

require_gpu() {
  if ! nvidia-smi -L 2>/dev/null | grep -q GPU; then
    echo "skipped: this machine has no NVIDIA GPU, so no GPU test ran" >&2
    exit 77
  fi
}

# The tests read the examples, the references and the docs' figures from the repository.
run() {
  local tests
  tests=$(realpath "$1")
  cd "$root"
  "$tests/planarem_cuda" --ignored
  "$tests/physics" --ignored gpu --test-threads 4 --nocapture
  PLANAREM_TEST_GPU=1 "$tests/fields" --test-threads 4 --nocapture
}

case "${1:-} $#" in
  "build 2") build "$2" ;;
  "run 2") require_gpu && run "$2" ;;
  " 0")
    require_gpu
    folder=$(mktemp -d)
    trap 'rm -r "$folder"' EXIT
    build "$folder"
    run "$folder"
    ;;
  *) echo "usage: $0 [build FOLDER | run FOLDER]" >&2 && exit 2 ;;
esac
