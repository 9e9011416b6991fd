#!/usr/bin/env bash
# A parallel make starts hundreds of processes, and is the only one to report.
source "$(dirname "$0")/harness.sh"

unset MAKEFLAGS MAKELEVEL # those of the make that runs this test
cat >Makefile <<'END'
parts := $(addsuffix .part,$(shell seq 200))

all: $(parts)
	@cat $^
	@rm $^

%.part:
	@seq $* 3000 | sort -r | cksum >$@
END
same_as_glibc make -j 8
