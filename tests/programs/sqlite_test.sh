#!/usr/bin/env bash
# SQLite keeps page-sized blocks, and asks for their usable size.
source "$(dirname "$0")/harness.sh"

same_as_glibc sqlite3 :memory: ".read '$workloads/table.sql'"
