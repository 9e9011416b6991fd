AM_CFLAGS = $(COMMON_CFLAGS) $(LIBRARY_CFLAGS) $(LTO_FLAGS)

# The layers below entry/. They define no malloc, so a test that links them keeps glibc's.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = \
	base/bits.h \
	base/clock.c base/clock.h \
	base/compiler.h \
	base/elf.c base/elf.h \
	base/environment.c base/environment.h \
	base/fault.c base/fault.h \
	base/file.c base/file.h \
	base/lock.c base/lock.h \
	base/os.c base/os.h \
	base/private_memory.h \
	base/process.c base/process.h \
	base/settings.c base/settings.def base/settings.h \
	base/settings_parse.c base/settings_parse.h \
	base/spelling.c base/spelling.h \
	base/syscall.h \
	base/text.c base/text.h \
	base/warning.c base/warning.h \
	space/arenas.c space/arenas.h \
	space/huge.c space/huge.h \
	space/large.c space/large.h \
	space/map.c space/map.h \
	space/meta.c space/meta.h \
	space/pages.c space/pages.h \
	space/purge.c space/purge.h \
	space/ranges.c space/ranges.h \
	space/request.h \
	strategy/bump.c \
	strategy/census.c \
	strategy/dispatch.c strategy/dispatch.h \
	strategy/segregated/cache.c strategy/segregated/cache.h \
	strategy/segregated/census.c strategy/segregated/census.h \
	strategy/segregated/chunks.c strategy/segregated/chunks.h \
	strategy/segregated/classes.c strategy/segregated/classes.h \
	strategy/segregated/fast.h \
	strategy/segregated/heap.h \
	strategy/segregated/medium.c strategy/segregated/medium.h \
	strategy/segregated/segregated.c \
	strategy/segregated/slab.c strategy/segregated/slab.h \
	strategy/segregated/threads.c strategy/segregated/threads.h \
	strategy/strategy.h \
	strategy/totals.h \
	strategy/upkeep.c strategy/upkeep.h \
	strategy/walk.h \
	report/output.c report/output.h \
	report/peak.c report/peak.h \
	report/report.c report/report.h \
	report/role.c report/role.h \
	report/shares.c report/shares.h \
	report/snapshot.h

lib_LTLIBRARIES = libmmx.la
libmmx_la_SOURCES = \
	entry/deepbind.c \
	entry/exit.c entry/exit.h \
	entry/fork.c entry/fork.h \
	entry/mallinfo.c \
	entry/malloc.c \
	entry/start.c entry/start.h
libmmx_la_LIBADD = libcore.la

# now: lazy binding would enter the loader from inside malloc.
# nodelete: dlclose would leave the exit handler dangling.
libmmx_la_LDFLAGS = -avoid-version -static-libgcc -Wl,-z,now -Wl,-z,nodelete
