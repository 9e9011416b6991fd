nodist_man_MANS = libmmx.7
if HAVE_COMMAND
nodist_man_MANS += mmx.1
endif
dist_man_MANS = mmx.3 mmx_array.3 mmx_gc.3 mmx_heap.3 mmx_leaks.3 mmx_pool.3 mmx_realtime.3 \
	mmx_ref.3 mmx_region.3 mmx_stats.3 mmx_store.3

CLEANFILES = libmmx.7 mmx.1
EXTRA_DIST = libmmx.7.in mmx.1.in list_links.awk make_page.awk

tables = $(top_srcdir)/src/base/strategies.h $(top_srcdir)/src/base/settings.def
make_page = $(AWK) -v version=$(PACKAGE_VERSION) -f $(srcdir)/make_page.awk $(tables)

libmmx.7: make_page.awk $(tables) libmmx.7.in Makefile
	$(AM_V_GEN)$(make_page) $(srcdir)/libmmx.7.in >$@.tmp && mv $@.tmp $@

mmx.1: make_page.awk $(tables) mmx.1.in Makefile
	$(AM_V_GEN)$(make_page) $(srcdir)/mmx.1.in >$@.tmp && mv $@.tmp $@

list_links = $(AWK) -f $(srcdir)/list_links.awk $(dist_man_MANS:%=$(srcdir)/%) </dev/null

install-data-hook:
	$(list_links) | while read -r link page; do \
		ln -sf $$page "$(DESTDIR)$(mandir)/man3/$$link" || exit; \
	done

uninstall-hook:
	$(list_links) | while read -r link page; do rm -f "$(DESTDIR)$(mandir)/man3/$$link"; done
