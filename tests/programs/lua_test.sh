#!/usr/bin/env bash
# Lua makes every allocation through realloc.
source "$(dirname "$0")/harness.sh"

same_as_glibc lua5.4 "$workloads/trees.lua"
