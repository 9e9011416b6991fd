include $(top_srcdir)/tests/common.am

AM_CFLAGS = $(COMMON_CFLAGS) -fPIC
AM_CXXFLAGS = -std=gnu++17 -fno-builtin -Wall -Wextra -fPIC
# Some cases replace functions of libc, for the allocator too.
AM_LDFLAGS = $(program_flags) -export-dynamic -Wl,-z,now
LDADD = libcase.a

check_LIBRARIES = libcase.a
libcase_a_SOURCES = case.h common/blocks.c common/measure.c common/tasks.c common/verdict.c

check_LTLIBRARIES = deepbind_plugin.la
deepbind_plugin_la_SOURCES = deepbind_plugin.c deepbind_plugin.h
deepbind_plugin_la_LDFLAGS = $(plugin_flags)

check_PROGRAMS = \
	address_limit_case \
	calloc_untouched_case \
	deepbind_case \
	double_free_case \
	entry_points_one_heap_case \
	exit_descriptor_reuse_case \
	failure_errno_case \
	fork_copy_cost_case \
	fork_while_allocating_case \
	glibc_habits_case \
	hooked_libc_calls_case \
	idle_owner_remote_free_case \
	idle_rss_return_case \
	large_buffer_reuse_case \
	mallinfo_tracks_heap_case \
	many_idle_threads_case \
	new_failure_case \
	phase_change_case \
	realloc_growth_case \
	sandbox_syscalls_case \
	scattered_survivors_case \
	small_process_footprint_case \
	thread_exit_destructors_case \
	trim_on_request_case

new_failure_case_SOURCES = new_failure_case.cc
thread_exit_destructors_case_SOURCES = thread_exit_destructors_case.cc

TESTS = $(check_PROGRAMS)
LOG_COMPILER = $(top_srcdir)/tests/support/preload
