include $(top_srcdir)/tests/common.am

# Each Check suite is one source file, linked with the real libmmx.so.
AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags)
LDADD = ../support/libsupport.la ../../src/libmmx.la

suites = \
	conformance_test \
	deepbind_test \
	mallinfo_test \
	misuse_test

shell_tests = \
	exit_test.sh \
	output_test.sh \
	strategies_test.sh

exit_helper_LDADD =
# It replaces one function of libmmx's.
deepbind_test_LDFLAGS = $(AM_LDFLAGS) -export-dynamic

check_LTLIBRARIES = deepbind_c_plugin.la deepbind_cxx_plugin.la deepbind_opener_plugin.la
deepbind_c_plugin_la_LDFLAGS = $(plugin_flags) -Wl,-z,lazy
deepbind_cxx_plugin_la_SOURCES = deepbind_cxx_plugin.cc
deepbind_cxx_plugin_la_LDFLAGS = $(plugin_flags)
deepbind_opener_plugin_la_LDFLAGS = $(plugin_flags) '-Wl,-rpath,$$ORIGIN'

check_PROGRAMS = $(suites) exit_helper
TESTS = $(suites) $(shell_tests)
EXTRA_DIST = $(shell_tests) deepbind_plugins.h exit_harness.sh
