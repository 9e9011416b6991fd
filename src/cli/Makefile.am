AM_CPPFLAGS += $(COMMAND_CFLAGS) -DLIBDIR='"$(libdir)"'
# -fPIC, so that the address of malloc is in its library and not in our own jump table.
AM_CFLAGS = $(COMMON_CFLAGS) -fPIC
AM_LDFLAGS = $(LTO_FLAGS)

bin_PROGRAMS = mmx
# For the library's settings parser and its text. libcore defines no malloc.
mmx_LDADD = ../libcore.la $(COMMAND_LIBS)
mmx_SOURCES = \
	arguments.c \
	child.c child.h \
	collect.c collect.h \
	command.h \
	main.c \
	message.c message.h \
	output.c output.h \
	preload.c preload.h \
	scratch.c scratch.h \
	settings.c settings.h \
	source_lines.c source_lines.h \
	symbols.c symbols.h \
	terminal.c terminal.h

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/mmx

nodist_mmx_SOURCES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include check/sources.am
include compare/sources.am
include diff/sources.am
include reports/sources.am
include run/sources.am
include view/sources.am
