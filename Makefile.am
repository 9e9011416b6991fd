ACLOCAL_AMFLAGS = -I m4

SUBDIRS = include src man
DIST_SUBDIRS = include src man src/cli tests

if HAVE_COMMAND
SUBDIRS += src/cli
endif

if HAVE_CHECK
SUBDIRS += tests
else
check-local:
	@echo 'The tests need the Check framework, which configure did not find.' >&2
	@echo 'Run scripts/test, or install check and pkg-config and configure again.' >&2
	@exit 1
endif

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = mmx.pc

EXTRA_DIST = LICENSE README.md docs examples bench scripts

dist-hook:
	rm -rf $(distdir)/bench/__pycache__
