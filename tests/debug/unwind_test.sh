#!/usr/bin/env bash
# Stacks are right through every shape of frame, and after one library has taken another's place.
source "$(dirname "$0")/harness.sh"

for shape in with_{alloca,big_frame,realigned_frame,libc,signal,plugin}; do
    finds "double free: .*" "$TEST_BUILD/debug/unwind_helper" "$shape" \
        "$TEST_BUILD"/debug/.libs/{large,small}_frame_plugin.so
    for function in innermost "$shape" main _start; do shows allocated "$function"; done
done
