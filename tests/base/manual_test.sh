#!/usr/bin/env bash
# The manual page has an entry for each setting that the library knows, with the same default.
source "$(dirname "$0")/../programs/harness.sh"

page=$TEST_BUILD/../man/libmmx.7
MMX_VERBOSE=on LD_PRELOAD=$LIBMMX /bin/true 2>announcement
grep -o 'MMX_[^ ]*' announcement | sed 's/^MMX_VERBOSE=on$/MMX_VERBOSE=off/' >known
awk '/^\.B MMX_[A-Z_]*$/ { name = $2 } last == "Default:" { print name "=" $2 } { last = $0 }' \
    "$page" >documented
expect_same_output known documented
if grep '@[A-Z]*@' "$page"; then fail "a placeholder is left"; fi
