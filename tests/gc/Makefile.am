include $(top_srcdir)/tests/common.am

# Each Check suite is linked with the real libmmx.so.
AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags)
LDADD = ../support/libsupport.la ../../src/libmmx.la

suites = \
	collector_test \
	moving_shadow_test \
	moving_test \
	world_test

shell_tests = \
	forced_test.sh \
	leaks_test.sh \
	moving_settings_test.sh \
	strategy_test.sh

check_PROGRAMS = $(suites)
check_LTLIBRARIES =
TESTS = $(suites) $(shell_tests)
EXTRA_DIST = $(shell_tests)

check_PROGRAMS += leaky_helper
leaky_helper_LDADD =

check_LTLIBRARIES += leaky_plugin.la
leaky_plugin_la_LDFLAGS = $(plugin_flags)

EXTRA_DIST += compare_leaks.sh leak_cases
