include $(top_srcdir)/tests/common.am

AM_CFLAGS = $(COMMON_CFLAGS) $(CHECK_CFLAGS)
AM_LDFLAGS = $(program_flags)

check_LTLIBRARIES = libsupport.la
libsupport_la_SOURCES = child.c child.h extensions.h main.c random.c random.h suite.h
libsupport_la_LIBADD = $(CHECK_LIBS)
libsupport_la_LDFLAGS =

check_PROGRAMS = owner_helper

EXTRA_DIST = check_on_musl.c libgcc_on_musl.c port_skips preload
