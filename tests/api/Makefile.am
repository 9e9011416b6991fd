include $(top_srcdir)/tests/common.am

# Each Check suite is one source file, linked with the real libmmx.so.
AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags)
LDADD = ../support/libsupport.la ../../src/libmmx.la

suites =
shell_tests =
check_PROGRAMS = $(suites)
check_LTLIBRARIES =
TESTS = $(suites) $(shell_tests)
EXTRA_DIST = $(shell_tests)

include allocators.am
include containers.am
