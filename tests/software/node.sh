#!/usr/bin/env bash
source "$(dirname "$0")/harness.sh"

same_as_glibc node "$software/workers.js"
