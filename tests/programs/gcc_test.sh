#!/usr/bin/env bash
# The compilers give the same code, and only the driver reports.
source "$(dirname "$0")/harness.sh"

same_as_glibc gcc -O2 -D_GNU_SOURCE -S -o - "$workloads/../patterns.c"
same_as_glibc g++ -O2 -std=c++17 -S -o - "$workloads/containers.cc"
