#!/usr/bin/env bash
# Perl grows its strings and arrays with realloc.
source "$(dirname "$0")/harness.sh"

same_as_glibc perl "$workloads/hashes.pl"
