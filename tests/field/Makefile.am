include $(top_srcdir)/tests/common.am

AM_CFLAGS = $(COMMON_CFLAGS)
# Some cases replace functions of libc, for the allocator too.
AM_LDFLAGS = $(program_flags) -export-dynamic -Wl,-z,now
LDADD = libcase.a

check_LIBRARIES = libcase.a
libcase_a_SOURCES = case.h common/blocks.c common/measure.c common/tasks.c common/verdict.c \
	interrupt.h restart.h workload.h

check_LTLIBRARIES = deepbind_plugin.la initfirst_plugin.la
deepbind_plugin_la_SOURCES = deepbind_plugin.c deepbind_plugin.h
deepbind_plugin_la_LDFLAGS = $(plugin_flags)
initfirst_plugin_la_LDFLAGS = $(plugin_flags) -Wl,-z,initfirst

check_PROGRAMS = \
	address_limit_case \
	address_space_returns_case \
	aligned_blocks_case \
	before_constructors_case \
	cache_settings_case \
	calloc_locked_pages_case \
	calloc_untouched_case \
	churn_stays_resident_case \
	consumer_only_frees_case \
	deepbind_case \
	double_free_case \
	early_atfork_handlers_case \
	entry_points_one_heap_case \
	exit_descriptor_reuse_case \
	exit_in_signal_handler_case \
	failure_errno_case \
	few_mappings_case \
	fork_copy_cost_case \
	fork_in_signal_handler_case \
	fork_stdio_locks_case \
	fork_while_allocating_case \
	glibc_habits_case \
	growing_sizes_case \
	heap_limit_case \
	hooked_libc_calls_case \
	idle_owner_remote_free_case \
	idle_rss_return_case \
	large_buffer_reuse_case \
	last_destructor_round_case \
	lock_all_memory_case \
	mallinfo_tracks_heap_case \
	many_idle_threads_case \
	many_keys_first_case \
	mapping_limit_case \
	minimum_stack_case \
	new_failure_case \
	phase_change_case \
	pool_takes_turns_case \
	random_order_survivors_case \
	realloc_growth_case \
	released_pages_stay_released_case \
	reused_thread_key_case \
	sandbox_syscalls_case \
	scattered_survivors_case \
	short_thread_survivors_case \
	small_process_footprint_case \
	some_operators_replaced_case \
	sparse_blocks_case \
	spawn_while_allocating_case \
	swinging_buffers_case \
	thread_exit_destructors_case \
	trim_on_request_case \
	trim_sleeping_threads_case

new_failure_case_SOURCES = new_failure_case.cc
some_operators_replaced_case_SOURCES = some_operators_replaced_case.cc
thread_exit_destructors_case_SOURCES = thread_exit_destructors_case.cc

TESTS = $(check_PROGRAMS)
LOG_COMPILER = $(top_srcdir)/tests/support/preload
