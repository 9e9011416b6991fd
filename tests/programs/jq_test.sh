#!/usr/bin/env bash
# jq parses, regroups and prints a few megabytes of JSON.
source "$(dirname "$0")/harness.sh"

jq -nc '[range(50000) | {id: ., name: "item-\(.)", tags: [range(. % 5) | "t\(.)"]}]' >rows.json
same_as_glibc jq -c 'group_by(.id % 1009)[] | {names: map(.name), tags: map(.tags) | add}' rows.json
