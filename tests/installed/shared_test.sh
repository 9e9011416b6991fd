#!/usr/bin/env bash
# The shared library can be preloaded by its name, and linked.
source "$(dirname "$0")/harness.sh"

run 0 ls /
expect 1 '^mmx: ' err
expect 1 '^= heap held' err

write_unaware_program
link linked unaware.cc
run 0 'LD_PRELOAD=libmmx.so libmmx-cxx.so' MMX_STRATEGY=debug ./linked
expect 0 preloaded err
expect 1 '^mmx: linked (pid [0-9]*), exit 0 .* debug' err

on_mmx=(env)
report r.json ./linked
holds r.json '.exit | .requested + .not_resident >= 4000000'
readelf --dynamic linked | grep -F '[libmmx.so.0]' || fail "the program does not need libmmx.so.0"

run_examples -O2
