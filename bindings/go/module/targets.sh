#!/usr/bin/env bash
# Maps Rust targets to Go platforms. The other scripts source this file.

# Each row has a Rust target, its GOOS, its GOARCH, and on Linux its C library.
readonly TARGET_TABLE='x86_64-unknown-linux-gnu linux amd64 glibc
aarch64-unknown-linux-gnu linux arm64 glibc
x86_64-unknown-linux-musl linux amd64 musl
aarch64-unknown-linux-musl linux arm64 musl
x86_64-apple-darwin darwin amd64
aarch64-apple-darwin darwin arm64
x86_64-pc-windows-gnu windows amd64'

die() { echo "go-module: $*" >&2 && exit 1; }

list_targets() { cut -d ' ' -f 1 <<<"$TARGET_TABLE"; }

get_host_target() { "${RUSTC:-rustc}" --print host-tuple; }

# load_platform TARGET sets goos, goarch and libc, or exits if TARGET is not in the table.
load_platform() {
    local row_target
    # shellcheck disable=SC2034 # The caller reads these variables.
    while read -r row_target goos goarch libc; do
        [[ $row_target != "$1" ]] || return 0
    done <<<"$TARGET_TABLE"
    die "unsupported Rust target '$1'; expected one of: $(list_targets | xargs)"
}
