AM_CFLAGS = $(COMMON_CFLAGS) $(LIBRARY_CFLAGS) $(LTO_FLAGS)

# The layers below entry/. They define no malloc, so a test that links them keeps glibc's.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
include base/sources.am
include space/sources.am
include strategy/sources.am
include report/sources.am
include gc/sources.am
include api/sources.am

lib_LTLIBRARIES = libmmx.la
libmmx_la_SOURCES =
include entry/sources.am
libmmx_la_LIBADD = libcore.la

# The soname, libmmx.so.0, covers the structures that the headers' inline functions read.
# now: lazy binding would enter the loader from inside malloc.
# nodelete: dlclose would leave the exit handler dangling.
libmmx_la_LDFLAGS = -version-info 0:0:0 -static-libgcc -Wl,-z,now -Wl,-z,nodelete

# Preloaded beside libmmx.so, for the debug strategy. Exceptions pass through its frames.
lib_LTLIBRARIES += libmmx-cxx.la
libmmx_cxx_la_SOURCES = entry/cxx/operators.c
libmmx_cxx_la_CFLAGS = $(COMMON_CFLAGS) $(LIBRARY_CFLAGS) -fexceptions
libmmx_cxx_la_LDFLAGS = -avoid-version -Wl,-z,now

EXTRA_DIST = archive.ld
if BUILD_ARCHIVE
include archive.am
endif
