#!/usr/bin/env bash
# The report survives a program that closes stderr (ls) or leaves through _exit (dash).
source "$(dirname "$0")/harness.sh"

same_as_glibc ls "$here"
same_as_glibc dash -c 'echo parent; (echo subshell); ls /dev/null'
