"""Helpers that several test modules use."""

import subprocess
import sys
import textwrap

import cuckoo

# Reached only if a child process hangs.
CHILD_TIMEOUT_SECONDS = 120


def create_filter(capacity=1000, **options):
    """Return a seeded filter in which the tests' keys do not collide."""
    return cuckoo.Filter(capacity, **({"fingerprint_bits": 28, "seed": 1} | options))


def run_python(source, *arguments):
    """Run source in a new interpreter, and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=CHILD_TIMEOUT_SECONDS).strip()
