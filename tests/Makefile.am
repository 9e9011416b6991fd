include $(top_srcdir)/tests/common.am

SUBDIRS = support . entry api gc field
if HAVE_COMMAND
SUBDIRS += cli
endif

# Each Check suite is one source file, linked with the layers below entry/.
AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags) $(LTO_FLAGS)
LDADD = support/libsupport.la ../src/libcore.la

suites = \
	base/clock_test \
	base/elf_test \
	base/fault_test \
	base/privileged_test \
	base/settings_test \
	base/text_test

shell_tests = \
	base/manual_test.sh \
	programs/coreutils_test.sh \
	programs/gcc_test.sh \
	programs/git_test.sh \
	programs/jq_test.sh \
	programs/linkage_test.sh \
	programs/lua_test.sh \
	programs/make_test.sh \
	programs/perl_test.sh \
	programs/python_test.sh \
	programs/redis_test.sh \
	programs/settings_test.sh \
	programs/sqlite_test.sh

check_PROGRAMS = $(suites)
check_LTLIBRARIES =
TESTS = $(suites) $(shell_tests)
EXTRA_DIST = $(shell_tests) fuzz/settings_fuzz.c programs/harness.sh programs/pools.py software

include debug/suites.am
include report/suites.am
include strategy/suites.am
include stress/suites.am
