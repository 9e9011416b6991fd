include $(top_srcdir)/tests/common.am

AM_CFLAGS = $(COMMON_CFLAGS)
AM_LDFLAGS = $(program_flags)
AM_TESTS_ENVIRONMENT += export MMX='$(abs_top_builddir)/src/cli/mmx';

shell_tests = \
	compare_test.sh \
	completion_test.sh \
	frame_test.sh \
	leaks_test.sh \
	run_test.sh \
	symbols_test.sh

check_PROGRAMS = subject_helper
TESTS = $(shell_tests)
EXTRA_DIST = $(shell_tests) harness.sh symbols_subject.cc

include reading/suites.am
