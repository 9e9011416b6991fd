nodist_man_MANS = libmmx.7
CLEANFILES = libmmx.7
EXTRA_DIST = libmmx.7.in make_page.awk

tables = $(top_srcdir)/src/base/strategies.h $(top_srcdir)/src/base/settings.def

libmmx.7: make_page.awk $(tables) libmmx.7.in Makefile
	$(AM_V_GEN)$(AWK) -v version=$(PACKAGE_VERSION) -f $(srcdir)/make_page.awk \
		$(tables) $(srcdir)/libmmx.7.in >$@.tmp && mv $@.tmp $@
