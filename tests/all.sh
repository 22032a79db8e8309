#!/usr/bin/env bash
# Installs the programs that the tests use, then runs all tests. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."

tests/install.sh gcc make cmake llvm-22 llvm-22-runtime clang-22 libclang-rt-22-dev z3 valgrind gdb chromium qemu-user \
  g++ g++-riscv64-linux-gnu libc6-dev-riscv64-cross g++-aarch64-linux-gnu libc6-dev-arm64-cross
cargo test --locked "$@"
