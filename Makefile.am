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

EXTRA_DIST = .ci .clang-format .clang-tidy LICENSE README.md bench docs examples ruff.toml \
	scripts tests/installed
# One by one, since building the packages fills that folder.
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/libmmx-dev.examples \
	debian/libmmx-dev.install debian/libmmx0.install debian/mmx.docs debian/mmx.install \
	debian/not-installed debian/rules debian/source/format

uninstall-hook:
	-rmdir "$(DESTDIR)$(includedir)/mmx"

dist-hook:
	rm -rf $(distdir)/bench/__pycache__

AM_DISTCHECK_CONFIGURE_FLAGS = --enable-static

installed_tests = manual shared
if BUILD_ARCHIVE
installed_tests += static
endif
if HAVE_COMMAND
installed_tests += command
endif

installcheck-local: $(installed_tests:%=installcheck-%-test)

installcheck-%-test:
	CC='$(CC)' CXX='$(CXX)' PATH='$(bindir)':"$$PATH" LD_LIBRARY_PATH='$(libdir)' \
		PKG_CONFIG_PATH='$(pkgconfigdir)' MANPATH='$(mandir)' \
		bash $(srcdir)/tests/installed/$*_test.sh
