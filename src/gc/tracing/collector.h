/* collector.h - decides when to collect, and does it. It serves both mmx_gc_alloc and
 * MMX_STRATEGY=gc. */
#ifndef MMX_COLLECTOR_H
#define MMX_COLLECTOR_H
#include <mmx/gc.h>

/* No lock is held for these. The first must precede the others, and may be repeated. */
void mmx_collector_start(void);
void mmx_collector_configure(const struct mmx_gc_options *options);

enum mmx_collection { MMX_COLLECTED, MMX_COLLECTION_DISABLED, MMX_COLLECTION_SKIPPED };
enum mmx_collection mmx_collect(void);
void mmx_collect_if_due(void);

/* The heap's lock is held for the rest. */
void mmx_collector_disable(bool disables);
bool mmx_collector_defers_finalizers(void);
struct mmx_gc_stats mmx_collector_statistics(void);
/* Tells the report, after the heap has grown. */
void mmx_collector_note_growth(void);

#endif
