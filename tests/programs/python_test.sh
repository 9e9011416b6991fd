#!/usr/bin/env bash
# CPython with all its objects on malloc, in one thread and across threads and processes.
source "$(dirname "$0")/harness.sh"

export PYTHONMALLOC=malloc
same_as_glibc python3 "$workloads/objects.py"
same_as_glibc python3 "$here/pools.py"
