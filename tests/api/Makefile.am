include $(top_srcdir)/tests/common.am

# Each Check suite is linked with the real libmmx.so.
AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags)
LDADD = ../support/libsupport.la ../../src/libmmx.la

suites = \
	allocators_test \
	containers/all_test \
	containers/saving_test \
	resources_test

shell_tests = \
	allocators_settings_test.sh \
	containers/settings_test.sh

check_PROGRAMS = $(suites)
check_LTLIBRARIES =
TESTS = $(suites) $(shell_tests)
EXTRA_DIST = $(shell_tests)

allocators_test_SOURCES = \
	allocators/common.c allocators/common.h \
	allocators/findings.c \
	allocators/guarantees.c \
	allocators/limit.c \
	allocators/pool.c \
	allocators/realtime.c \
	allocators/region.c \
	allocators/routing.c \
	allocators/shared_pool.c \
	allocators/suite.c
# A function's first call would otherwise enter the loader, which faults.
allocators_test_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,now

resources_test_SOURCES = resources_test.cc
resources_test_CXXFLAGS = $(AM_CXXFLAGS) $(CHECK_CFLAGS)

EXTRA_DIST += containers/version_1.store ../fuzz/store_fuzz.c

containers_all_test_SOURCES = \
	containers/all_test.c containers/all.h \
	containers/arrays.c \
	containers/loading.c \
	containers/refs.c \
	containers/stats.c \
	containers/stores.c

# On the layers themselves, so that it can play the kernel's part.
containers_saving_test_LDFLAGS = $(program_flags) $(LTO_FLAGS)
containers_saving_test_LDADD = ../support/libsupport.la ../../src/libcore.la
