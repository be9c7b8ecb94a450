#!/usr/bin/env bash
# Sourced by the tests of each package format. It changes to a temporary directory outside the checkout.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # The tests read this variable.
version=$("$root/packaging/version")
temporary_directory=$(realpath "$(mktemp -d)")
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
log=$temporary_directory/log

# The caller's environment must not redirect an installation, or select another copy of the library.
unset MAKEFLAGS MFLAGS MAKELEVEL DESTDIR PREFIX LIBDIR INCLUDEDIR MANDIR DOCDIR LDCONFIG \
    BINDIR DATADIR COMMAND_DOCDIR LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CMAKE_GENERATOR

ensure_tools() { "$root/scripts/ensure-tools" "$@"; }
report_success() { echo "ok: $*"; }
fail_test() { echo "FAILED: $*" >&2 && exit 1; }

# Runs a command, and shows its output only if it fails. The output stays in $log.
run_quietly() { "$@" >"$log" 2>&1 || { cat "$log" >&2 && fail_test "$*"; }; }

# expect_failure EXPECTED_MESSAGE COMMAND...: the command must fail and print EXPECTED_MESSAGE.
expect_failure() {
    ! "${@:2}" >"$log" 2>&1 || fail_test "expected a failure from: ${*:2}"
    grep -qF -- "$1" "$log" || { cat "$log" >&2 && fail_test "expected '$1' from: ${*:2}"; }
}

make_in_checkout() { run_quietly make -C "$root" "$@"; }

# copy_checkout DIRECTORY: copies the sources, committed or not, with their modification times.
copy_checkout() {
    mkdir "$1"
    # Status 1 means that a file changed during the read, as a concurrent suite's output can.
    { tar -C "$root" --exclude=.git --exclude=target --format=posix -cf - . || (($? == 1)); } |
        tar -C "$1" --no-same-owner -xf -
}

# snapshot_checkout DIRECTORY: commits that copy to a new git repository.
snapshot_checkout() {
    copy_checkout "$1"
    run_quietly git -C "$1" init --initial-branch=main
    run_quietly git -C "$1" add --all
    run_quietly git -C "$1" -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false \
        commit --no-verify --message snapshot
}
