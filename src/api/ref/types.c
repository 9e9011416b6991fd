#include "api/ref/types.h"
#include "api/blocks.h"
#include "report/accounts/accounts.h"
#include "space/meta.h"
#include "strategy/unrouted.h"
#include <pthread.h>

/* Never freed. A thread that exits leaves its tallies, which still count, to the next. */
struct tally_sheet {
    struct tally_sheet *older;
    bool is_taken; /* setting it acquires, and clearing it releases */
    _Alignas(MMX_CACHE_LINE) struct mmx_tally tallies[MMX_REF_TYPES_MAX];
};

MMX_THREAD_LOCAL struct mmx_ref_thread mmx_ref_thread;
struct mmx_ref_type *mmx_ref_types, *mmx_unnamed_ref_type;

static struct tally_sheet *sheets; /* release on linking, acquire on traversal */
static pthread_key_t exit_key;

static bool try_take(bool *is_taken) {
    return !mmx_peek(*is_taken) && !__atomic_exchange_n(is_taken, true, __ATOMIC_ACQUIRE);
}

static struct tally_sheet *newest_sheet(void) {
    return __atomic_load_n(&sheets, __ATOMIC_ACQUIRE);
}

static void *reserve(size_t size) {
    mmx_enter_allocator();
    void *memory = mmx_meta_reserve(size);
    mmx_leave_allocator();
    return memory;
}

static void on_thread_exit(void *argument) {
    struct tally_sheet *sheet = argument;
    if (mmx_ref_thread.tallies != sheet->tallies) return; /* left by this stack's last user */
    mmx_ref_thread.tallies = NULL;
    mmx_ref_thread.has_exited = true;
    __atomic_store_n(&sheet->is_taken, false, __ATOMIC_RELEASE);
}

/* False while another thread makes it. Nothing here waits as pthread_once does, which on musl is
 * for ever in a child that was forked meanwhile. */
static bool make_exit_key(void) {
    static bool is_tried, is_made; /* the second: release, acquire */
    if (try_take(&is_tried) && pthread_key_create(&exit_key, on_thread_exit) == 0)
        __atomic_store_n(&is_made, true, __ATOMIC_RELEASE);
    return __atomic_load_n(&is_made, __ATOMIC_ACQUIRE);
}

static struct tally_sheet *take_sheet(void) {
    struct tally_sheet *sheet = newest_sheet();
    while (sheet && !try_take(&sheet->is_taken)) sheet = sheet->older;
    if (sheet || !(sheet = reserve(sizeof *sheet))) return sheet;
    sheet->is_taken = true;
    while (!__atomic_compare_exchange_n(&sheets, &sheet->older, sheet, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return sheet;
}

/* A thread that gets none counts straight into the totals. */
static void adopt_tallies(void) {
    struct tally_sheet *sheet = make_exit_key() ? take_sheet() : NULL;
    if (!sheet) return;
    mmx_ref_thread.tallies = sheet->tallies;
    if (mmx_unrouted(pthread_setspecific(exit_key, sheet))) on_thread_exit(sheet);
}

static struct mmx_holding holding_of(ptrdiff_t bytes, ptrdiff_t blocks) {
    return (struct mmx_holding){(size_t)bytes,
                                (size_t)bytes - (size_t)blocks * sizeof(struct mmx_ref_header_),
                                (size_t)blocks};
}

static void add_to_totals(struct mmx_ref_type *type, ptrdiff_t bytes, ptrdiff_t blocks) {
    __atomic_fetch_add(&type->bytes, bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&type->blocks, blocks, __ATOMIC_RELAXED);
    mmx_account_add(mmx_peek(type->account), holding_of(bytes, blocks));
}

static struct mmx_tally peek_tally(const struct mmx_tally *tally) {
    return (struct mmx_tally){mmx_peek(tally->bytes), mmx_peek(tally->blocks),
                              mmx_peek(tally->most_bytes), mmx_peek(tally->most_blocks)};
}

/* Empties the tally, and returns what it was. One that is empty stays untouched. */
static struct mmx_tally take_tally(struct mmx_ref_type *type, struct mmx_tally *tally) {
    struct mmx_tally was = peek_tally(tally);
    if (!was.bytes && !was.blocks && !was.most_bytes) return was;
    mmx_account_note_height(mmx_peek(type->account), holding_of(was.most_bytes, was.most_blocks));
    mmx_poke(tally->bytes, 0);
    mmx_poke(tally->blocks, 0);
    mmx_poke(tally->most_bytes, 0);
    mmx_poke(tally->most_blocks, 0);
    return was;
}

MMX_NOINLINE void mmx_tally_slowly(size_t type_index, ptrdiff_t bytes, ptrdiff_t blocks) {
    struct mmx_ref_type *type = mmx_ref_type_at(type_index);
    if (!mmx_ref_thread.tallies && !mmx_ref_thread.has_exited) adopt_tallies();
    struct mmx_tally tally = {0};
    if (mmx_ref_thread.tallies) tally = take_tally(type, &mmx_ref_thread.tallies[type_index]);
    add_to_totals(type, tally.bytes + bytes, tally.blocks + blocks);
}

static struct mmx_holding read_tallies(const void *owner) {
    const struct mmx_ref_type *type = owner;
    struct mmx_tally sum = {0};
    for (const struct tally_sheet *sheet = newest_sheet(); sheet; sheet = sheet->older) {
        struct mmx_tally tally = peek_tally(&sheet->tallies[type->index]);
        sum = (struct mmx_tally){sum.bytes + tally.bytes, sum.blocks + tally.blocks,
                                 sum.most_bytes + tally.most_bytes,
                                 sum.most_blocks + tally.most_blocks};
    }
    mmx_account_note_height(mmx_peek(type->account), holding_of(sum.most_bytes, sum.most_blocks));
    return holding_of(sum.bytes, sum.blocks);
}

/* Threads that race for the first type may each reserve a table. The losers' stay untouched. */
static struct mmx_ref_type *table_of_types(void) {
    struct mmx_ref_type *table = __atomic_load_n(&mmx_ref_types, __ATOMIC_ACQUIRE), *made;
    if (table || !(made = reserve(MMX_REF_TYPES_MAX * sizeof *made))) return table;
    return __atomic_compare_exchange_n(&mmx_ref_types, &table, made, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? made
               : table;
}

/* It is the first in the table, and is never taken. Of threads that race, one's account stays. */
struct mmx_ref_type *mmx_ref_type_make_unnamed(void) {
    struct mmx_ref_type *type = __atomic_load_n(&mmx_unnamed_ref_type, __ATOMIC_ACQUIRE);
    if (type) return type;
    if (!(type = table_of_types())) return mmx_fail_with(ENOMEM);
    struct mmx_account *none = NULL,
                       *account = mmx_account_open(MMX_ACCOUNT_REF, NULL, read_tallies, type);
    if (!account) return mmx_fail_with(ENOMEM);
    if (!__atomic_compare_exchange_n(&type->account, &none, account, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        mmx_account_close(account);
    __atomic_store_n(&mmx_unnamed_ref_type, type, __ATOMIC_RELEASE);
    return type;
}

struct mmx_ref_type *mmx_ref_type_create(const struct mmx_ref_options *options) {
    struct mmx_ref_type *table = table_of_types();
    if (!table) return mmx_fail_with(ENOMEM);
    for (uint32_t index = 1; index < MMX_REF_TYPES_MAX; index++) {
        struct mmx_ref_type *type = &table[index];
        if (!try_take(&type->is_taken)) continue;
        type->index = index;
        type->destructor = options ? options->destructor : NULL;
        mmx_poke(type->account, mmx_account_open(MMX_ACCOUNT_REF, options ? options->name : NULL,
                                                 read_tallies, type));
        return type;
    }
    return mmx_fail_with(ENOSPC);
}

void mmx_ref_type_check(const struct mmx_ref_type *type, const char *call) {
    if (!mmx_lies_in(type, mmx_peek(mmx_ref_types), MMX_REF_TYPES_MAX * sizeof *type))
        mmx_misuse(call, type, "not a type of references");
    if (type->index && !mmx_peek(type->is_taken)) mmx_misuse(call, type, "the type was destroyed");
}

struct mmx_ref_stats mmx_ref_stats(struct mmx_ref_type *type) {
    if (!type && !(type = __atomic_load_n(&mmx_unnamed_ref_type, __ATOMIC_ACQUIRE)))
        return (struct mmx_ref_stats){0};
    mmx_ref_type_check(type, "mmx_ref_stats");
    struct mmx_holding tallied = read_tallies(type);
    struct mmx_holding total = holding_of(mmx_peek(type->bytes), mmx_peek(type->blocks));
    total = mmx_holding_settled(mmx_holding_sum(total, tallied));
    return (struct mmx_ref_stats){total.objects, total.used_bytes, total.held_bytes};
}
MMX_DEFINE_OWN(mmx_ref_stats);

static MMX_COLD _Noreturn void refuse_in_use(const struct mmx_ref_type *type, size_t objects) {
    char buffer[MMX_LINE_BYTES];
    struct mmx_text fault = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&fault, "type '");
    mmx_text_add_untrusted(&fault, mmx_span_of(mmx_account_name(type->account)));
    mmx_text_add(&fault, "' still has %zu referenced object%s", objects, objects == 1 ? "" : "s");
    mmx_misuse("mmx_ref_type_destroy", type, buffer);
}

bool mmx_ref_type_destroy(struct mmx_ref_type *type) {
    if (!type) return true;
    mmx_ref_type_check(type, "mmx_ref_type_destroy");
    struct mmx_ref_stats stats = MMX_OWN(mmx_ref_stats)(type);
    if (stats.objects && mmx_is_debugging()) refuse_in_use(type, stats.objects);
    if (stats.objects) return mmx_fail_with(EBUSY);
    for (struct tally_sheet *sheet = newest_sheet(); sheet; sheet = sheet->older) {
        struct mmx_tally tally = take_tally(type, &sheet->tallies[type->index]);
        add_to_totals(type, tally.bytes, tally.blocks);
    }
    mmx_account_close(type->account);
    mmx_poke(type->account, NULL);
    __atomic_store_n(&type->is_taken, false, __ATOMIC_RELEASE);
    return true;
}
