#include "gc/tracing/collector.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/stderr.h"
#include "gc/tracing/cursors.h"
#include "gc/tracing/pause.h"
#include "gc/tracing/registry.h"
#include "gc/tracing/roots.h"
#include "report/accounts/accounts.h"
#include "report/watch.h"
#include "strategy/collected/sweep.h"

#define DEFAULT_MIN_GROWTH_BYTES (4 * MMX_MIB)
enum { DEFAULT_GROWTH_PERCENT = 100 };

/* Under the heap's lock. `is_started` and `due_at` are also read without it. */
static struct {
    bool is_started;
    size_t due_at; /* a value of growth() */
    size_t disablers;
    size_t work_bytes; /* what the last collection kept or scanned */
    struct mmx_gc_options options;
    struct mmx_gc_stats statistics;
    struct mmx_account *account;
    const char *told_problem;
} collector;

static struct mmx_holding holding(const void *unused) {
    (void)unused;
    struct mmx_holding sum = {.held_bytes = mmx_peek(mmx_gc_heap.spare_bytes)};
    for (size_t kind = 0; kind < MMX_GC_KINDS; kind++) {
        sum.held_bytes += mmx_peek(mmx_gc_heap.counts[kind].busy_bytes);
        sum.used_bytes += mmx_peek(mmx_gc_heap.counts[kind].bytes);
        sum.objects += mmx_peek(mmx_gc_heap.counts[kind].blocks);
    }
    return sum;
}

void mmx_collector_note_growth(void) {
    mmx_account_set(collector.account, holding(NULL));
}

/* What the program frees itself brings no collection nearer, unless it has asked for them. */
static size_t growth(void) {
    size_t freed = mmx_settings.collect_every_bytes ? 0 : mmx_peek(mmx_gc_heap.freed_bytes);
    return mmx_peek(mmx_gc_heap.allocated_bytes) - freed;
}

static bool is_due(void) {
    return (ptrdiff_t)(growth() - mmx_peek(collector.due_at)) >= 0;
}

static size_t allowance(void) {
    if (mmx_settings.collect_every_bytes) return mmx_settings.collect_every_bytes;
    size_t percent = collector.options.growth_percent, least = collector.options.min_growth_bytes;
    return mmx_max(collector.work_bytes / 100 * (percent ? percent : DEFAULT_GROWTH_PERCENT),
                   least ? least : DEFAULT_MIN_GROWTH_BYTES);
}

static void plan_next(void) {
    mmx_poke(collector.due_at, growth() + mmx_min(allowance(), PTRDIFF_MAX / 2));
}

void mmx_collector_configure(const struct mmx_gc_options *options) {
    if (!mmx_page_shift) mmx_os_start(); /* a static program's constructors may precede ours */
    struct mmx_account *account = mmx_account_open(MMX_ACCOUNT_GC, options->name, holding, NULL);
    uint64_t signal_mask = mmx_pause_begin();
    /* If these fail, each collection tries them again. */
    (void)(mmx_world_prepare() && mmx_marker_prepare() && mmx_roots_prepare());
    struct mmx_account *old_account = collector.account;
    collector.account = account;
    collector.options = *options;
    collector.options.name = NULL;
    plan_next();
    __atomic_store_n(&collector.is_started, true, __ATOMIC_RELEASE);
    mmx_pause_end(signal_mask);
    mmx_account_close(old_account);
}

void mmx_collector_start(void) {
    if (mmx_unlikely(!__atomic_load_n(&collector.is_started, __ATOMIC_ACQUIRE)) &&
        !mmx_holds_every_lock)
        mmx_collector_configure(&(struct mmx_gc_options){0});
}

/* Most pointers lead into the slab that the last one did. */
MMX_INLINE bool mark(uintptr_t word, struct mmx_extent *block, void *context) {
    struct mmx_gc_slab **latest = context, *slab = *latest;
    size_t offset = word - (uintptr_t)slab->start;
    if (mmx_unlikely(offset >= slab->bytes)) {
        if (!(slab = mmx_gc_slab_around((const char *)word))) return false;
        *latest = slab;
        offset = word - (uintptr_t)slab->start;
    }
    size_t index = mmx_slot_at(offset, slab->reciprocal);
    uint64_t unmarked = slab->unmarked[index / 64];
    if (!(unmarked >> index % 64 & 1)) return false;
    block->start = mmx_gc_slot_start((struct mmx_gc_slot){slab, index});
    block->end = block->start + slab->slot_bytes;
    bool is_scanned = slab->kind != MMX_GC_LEAF;
    slab->unmarked[index / 64] = unmarked ^ (uint64_t)1 << index % 64;
    return is_scanned;
}

static void follow(struct mmx_marker *marker, struct mmx_extent extent) {
    static struct mmx_gc_slab empty;
    struct mmx_gc_slab *latest = &empty;
    mmx_marker_follow(marker, extent, mark, &latest);
}

static bool is_marked(const void *block) {
    struct mmx_gc_slot slot = mmx_gc_slot_around(block);
    return !slot.slab || !(slot.slab->unmarked[slot.index / 64] >> slot.index % 64 & 1);
}

/* Blocks that are not the collector's to free are roots. */
static void mark_everything(struct mmx_marker *marker, const struct mmx_world *world) {
    bool is_strategy = mmx_settings.strategy == MMX_STRATEGY_GC;
    struct mmx_visitor visitor = {mmx_mark_from_piece, marker};
    mmx_mark_roots(marker, world, is_strategy ? MMX_WHOLE_STACKS : MMX_LIVE_FRAMES);
    if (is_strategy)
        mmx_walk_unchosen(&visitor);
    else if (!collector.options.ignores_malloc)
        mmx_walk(&visitor);
    mmx_marker_finish(marker);
    if (!marker->problem) mmx_registry_mark_finalizable(marker, is_marked);
}

static const char *mark_and_sweep(const struct mmx_world *world, void *unused) {
    (void)unused;
    struct mmx_marker marker = {follow, mmx_gc_heap.low_unit << MMX_UNIT_SHIFT,
                                .high = mmx_gc_heap.end_unit << MMX_UNIT_SHIFT};
    mmx_marker_open(&marker);
    mmx_gc_unmark_all();
    size_t set_aside_bytes = mmx_cursors_mark();
    mark_everything(&marker, world);
    const char *problem = mmx_marker_close(&marker);
    if (problem) return problem;

    size_t used_before = holding(NULL).used_bytes;
    mmx_gc_sweep(mmx_watch.is_on ? mmx_watch_collected : NULL);
    size_t used = holding(NULL).used_bytes;
    collector.statistics.collected_bytes += used_before - used;
    collector.statistics.live_bytes = used - set_aside_bytes;
    collector.work_bytes = collector.statistics.live_bytes + marker.root_bytes;
    return NULL;
}

static void count_collection(uint64_t pause_ns) {
    struct mmx_gc_stats *statistics = &collector.statistics;
    statistics->collections++;
    statistics->pause_ns += statistics->last_pause_ns = pause_ns;
    statistics->longest_pause_ns = mmx_max(statistics->longest_pause_ns, pause_ns);
    mmx_account_add_collection(collector.account, pause_ns);
}

/* Every lock is held. Returns the problem, if it is one that the user has not just been told of. */
static const char *collect_now(enum mmx_collection *result) {
    uint64_t start_ns = mmx_clock_ns();
    mmx_collector_note_growth();
    const char *problem = mmx_world_run(mark_and_sweep, NULL);
    if (problem) collector.work_bytes = holding(NULL).used_bytes; /* so that attempts grow apart */
    plan_next();
    mmx_gc_drop_spares(allowance());
    mmx_collector_note_growth();
    *result = problem ? MMX_COLLECTION_SKIPPED : MMX_COLLECTED;
    if (!problem) {
        count_collection(mmx_clock_ns() - start_ns);
        return NULL;
    }
    collector.statistics.skipped_collections++;
    return problem == collector.told_problem ? NULL : (collector.told_problem = problem);
}

static MMX_COLD void tell(const char *problem) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text line = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&line, "mmx: skipped a collection: %s\n", problem);
    int descriptor = mmx_stderr_or_log();
    if (descriptor >= 0) mmx_file_write(descriptor, &line);
}

static bool is_disabled(void) {
    /* A fork handler that allocates holds every lock already. */
    return mmx_peek(collector.disablers) || mmx_settings.collect_every_bytes == MMX_NEVER ||
           mmx_holds_every_lock;
}

static MMX_NOINLINE enum mmx_collection pause_and_collect(bool only_if_due) {
    enum mmx_collection result = MMX_COLLECTION_DISABLED;
    const char *news = NULL;
    uint64_t signal_mask = mmx_pause_begin();
    /* Another thread may have had the locks first. */
    if (!collector.disablers && (!only_if_due || is_due())) news = collect_now(&result);
    mmx_pause_end(signal_mask);
    if (news) tell(news);
    return result;
}

static enum mmx_collection collect(bool only_if_due) {
    if (is_disabled()) return MMX_COLLECTION_DISABLED;
    mmx_wipe_stack();
    enum mmx_collection result = pause_and_collect(only_if_due);
    mmx_wipe_stack();
    return result;
}

enum mmx_collection mmx_collect(void) {
    return collect(false);
}

void mmx_collect_if_due(void) {
    if (mmx_unlikely(is_due())) collect(true);
}

void mmx_collector_disable(bool disables) {
    if (disables || collector.disablers) mmx_bump(collector.disablers, disables ? 1 : (size_t)-1);
}

bool mmx_collector_defers_finalizers(void) {
    return collector.options.defers_finalizers;
}

struct mmx_gc_stats mmx_collector_statistics(void) {
    struct mmx_gc_stats statistics = collector.statistics;
    struct mmx_holding now = holding(NULL);
    statistics.held_bytes = now.held_bytes;
    statistics.used_bytes = now.used_bytes;
    statistics.allocated_bytes = mmx_gc_heap.allocated_bytes;
    return statistics;
}
