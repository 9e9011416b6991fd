/* Owners add their changes to the totals of a line. Lines and accounts are never freed and never
 * leave their lists, so a report needs no lock. */
#include "report/accounts/accounts.h"
#include "base/bits.h"
#include "base/clock.h"
#include "base/spelling.h"
#include "report/accounts/statement.h"
#include "report/storage.h"
#include "space/pages.h"
#include <string.h>

enum { BUCKETS = 256, READER_WAITS_MAX = 1000 };
#define OTHER_NAMES "(other names)"

struct line {
    struct mmx_holding now, peak; /* any thread; relaxed */
    size_t held_at_heap_peak;
    struct mmx_collections collections;
    struct line *older; /* the rest is fixed once the line is listed */
    struct line *next_in_bucket;
    size_t index;
    enum mmx_account_family family;
    char name[MMX_ACCOUNT_NAME_BYTES];
};

struct mmx_account {
    struct line *line;
    struct mmx_holding told; /* its part of the line's `now`; the owner writes it */
    /* A report counts itself in, then loads `reader`. Closing clears `reader`, then waits for the
     * count. All four are sequentially consistent. */
    mmx_account_reader *reader;
    unsigned reports_reading;
    union {
        const void *owner;
        struct mmx_account *next_closed;
    };
    struct mmx_account *older;
};

static struct {
    struct mmx_lock lock; /* for writing the next five */
    struct line **buckets;
    struct line *latest; /* to be opened */
    struct mmx_account *closed;
    struct line *lines; /* these two: release on linking, acquire on traversal */
    struct mmx_account *accounts;
    size_t busy_at_heap_peak; /* 0 once an owner has spoken since */
} books;

static struct line *newest_line(void) {
    return __atomic_load_n(&books.lines, __ATOMIC_ACQUIRE);
}

static struct mmx_account *newest_account(void) {
    return __atomic_load_n(&books.accounts, __ATOMIC_ACQUIRE);
}

static struct mmx_holding peek_holding(const struct mmx_holding *holding) {
    return (struct mmx_holding){mmx_peek(holding->held_bytes), mmx_peek(holding->used_bytes),
                                mmx_peek(holding->objects)};
}

static void poke_holding(struct mmx_holding *holding, struct mmx_holding value) {
    mmx_poke(holding->held_bytes, value.held_bytes);
    mmx_poke(holding->used_bytes, value.used_bytes);
    mmx_poke(holding->objects, value.objects);
}

static struct mmx_holding difference(struct mmx_holding from, struct mmx_holding to) {
    return (struct mmx_holding){to.held_bytes - from.held_bytes, to.used_bytes - from.used_bytes,
                                to.objects - from.objects};
}

/* Cuts before a character, not inside one. */
static struct mmx_span shorten(const char *name) {
    size_t length = 0;
    while (length < MMX_ACCOUNT_NAME_BYTES - 1 && name[length]) length++;
    for (int step = 0; step < 3 && length && (name[length] & 0xc0) == 0x80; step++) length--;
    return (struct mmx_span){name, length};
}

static struct line **find_line(enum mmx_account_family family, struct mmx_span name) {
    size_t hash = family;
    for (size_t i = 0; i < name.length; i++) hash = hash * 33 + (unsigned char)name.start[i];
    struct line **link = &books.buckets[hash % BUCKETS];
    while (*link && ((*link)->family != family || (*link)->name[name.length] ||
                     memcmp((*link)->name, name.start, name.length) != 0))
        link = &(*link)->next_in_bucket;
    return link;
}

static struct line *line_for(enum mmx_account_family family, struct mmx_span name) {
    if (!books.buckets && !(books.buckets = mmx_storage_allocate(BUCKETS * sizeof(struct line *))))
        return NULL;
    size_t count = books.lines ? books.lines->index + 1 : 0;
    struct line **link = find_line(family, name);
    if (!*link && count >= MMX_ACCOUNT_NAMES_MAX) {
        name = mmx_span_of(OTHER_NAMES);
        link = find_line(family, name);
    }
    if (*link || !(*link = mmx_storage_allocate(sizeof **link))) return *link;
    **link = (struct line){.older = books.lines, .index = count, .family = family};
    memcpy((*link)->name, name.start, name.length);
    __atomic_store_n(&books.lines, *link, __ATOMIC_RELEASE);
    return *link;
}

static struct mmx_account *unused_account(void) {
    struct mmx_account *account = books.closed;
    if (account) {
        books.closed = account->next_closed;
    } else if ((account = mmx_storage_allocate(sizeof *account))) {
        account->older = books.accounts;
        __atomic_store_n(&books.accounts, account, __ATOMIC_RELEASE);
    }
    return account;
}

static void lock_books(void) {
    mmx_enter_allocator();
    mmx_lock(&books.lock);
}

static void unlock_books(void) {
    mmx_unlock(&books.lock);
    mmx_leave_allocator();
}

struct mmx_account *mmx_account_open(enum mmx_account_family family, const char *name,
                                     mmx_account_reader *reader, const void *owner) {
    lock_books();
    if (!name) name = "";
    struct line *line = books.latest;
    if (!line || line->family != family || strcmp(line->name, name) != 0)
        line = books.latest = line_for(family, shorten(name));
    struct mmx_account *account = line ? unused_account() : NULL;
    unlock_books();
    if (!account) return NULL;
    account->line = line;
    account->owner = owner;
    __atomic_store_n(&account->reader, reader, __ATOMIC_RELEASE);
    return account;
}

/* False if a report never leaves the reader: its thread was lost to a fork, or is this one. */
static bool dismiss_reader(struct mmx_account *account) {
    if (mmx_locks_needed())
        __atomic_store_n(&account->reader, NULL, __ATOMIC_SEQ_CST);
    else
        mmx_poke(account->reader, NULL);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    for (int waits = 0; __atomic_load_n(&account->reports_reading, __ATOMIC_SEQ_CST); waits++) {
        if (waits == READER_WAITS_MAX) return false;
        mmx_clock_sleep_ms(1);
    }
    return true;
}

void mmx_account_close(struct mmx_account *account) {
    if (!account) return;
    bool is_reusable = true;
    if (account->reader) {
        mmx_account_set(account, account->reader(account->owner));
        is_reusable = dismiss_reader(account);
    }
    mmx_account_set(account, (struct mmx_holding){0});
    if (!is_reusable) return;
    lock_books();
    account->next_closed = books.closed;
    books.closed = account;
    unlock_books();
}

static size_t at_least_zero(size_t total) {
    return (ptrdiff_t)total < 0 ? 0 : total;
}

static size_t raise_to(size_t *most, size_t value) {
    size_t seen = mmx_peek(*most);
    while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
    return mmx_max(seen, value);
}

struct mmx_holding mmx_holding_settled(struct mmx_holding sum) {
    return (struct mmx_holding){at_least_zero(sum.held_bytes), at_least_zero(sum.used_bytes),
                                at_least_zero(sum.objects)};
}

MMX_INLINE void add_figure(size_t *total, size_t *most, size_t change) {
    if (!change) return;
    bool is_shared = mmx_locks_needed();
    size_t sum = is_shared ? __atomic_add_fetch(total, change, __ATOMIC_RELAXED) : *total + change;
    if (!is_shared) mmx_poke(*total, sum);
    if ((ptrdiff_t)sum <= (ptrdiff_t)mmx_peek(*most)) return;
    is_shared ? (void)raise_to(most, sum) : mmx_poke(*most, sum);
}

static void copy_to_heap_peak(void) {
    for (struct line *line = newest_line(); line; line = line->older)
        mmx_poke(line->held_at_heap_peak, at_least_zero(mmx_peek(line->now.held_bytes)));
}

void mmx_accounts_note_heap_peak(void) {
    if (!newest_line()) return;
    copy_to_heap_peak();
    mmx_poke(books.busy_at_heap_peak, mmx_busy_bytes());
}

/* A peak is noted inside malloc, before the owner that called it can tell of its new block. */
static void amend_heap_peak(void) {
    size_t busy_bytes = mmx_peek(books.busy_at_heap_peak);
    if (!busy_bytes) return;
    mmx_poke(books.busy_at_heap_peak, 0);
    if (mmx_busy_bytes() >= busy_bytes) copy_to_heap_peak();
}

MMX_INLINE void add_to_line(struct line *line, struct mmx_holding change) {
    add_figure(&line->now.held_bytes, &line->peak.held_bytes, change.held_bytes);
    add_figure(&line->now.used_bytes, &line->peak.used_bytes, change.used_bytes);
    add_figure(&line->now.objects, &line->peak.objects, change.objects);
    if ((ptrdiff_t)change.held_bytes > 0) amend_heap_peak();
}

void mmx_account_add(struct mmx_account *account, struct mmx_holding change) {
    if (account) add_to_line(account->line, change);
}

void mmx_account_set_figures(struct mmx_account *account, size_t held_bytes, size_t used_bytes,
                             size_t objects) {
    if (!account) return;
    struct mmx_holding holding = {held_bytes, used_bytes, objects};
    struct mmx_holding change = difference(account->told, holding);
    poke_holding(&account->told, holding);
    add_to_line(account->line, change);
}

/* Returns the new peak. */
static struct mmx_holding raise_peak(struct line *line, struct mmx_holding height) {
    return (struct mmx_holding){raise_to(&line->peak.held_bytes, height.held_bytes),
                                raise_to(&line->peak.used_bytes, height.used_bytes),
                                raise_to(&line->peak.objects, height.objects)};
}

void mmx_account_note_height(struct mmx_account *account, struct mmx_holding change) {
    if (!account) return;
    struct mmx_holding height = mmx_holding_sum(peek_holding(&account->line->now), change);
    raise_peak(account->line, mmx_holding_settled(height));
}

void mmx_account_add_collection(struct mmx_account *account, uint64_t pause_ns) {
    if (!account) return;
    struct mmx_collections *collections = &account->line->collections;
    __atomic_fetch_add(&collections->count, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&collections->pause_ns, pause_ns, __ATOMIC_RELAXED);
    raise_to(&collections->longest_pause_ns, pause_ns);
}

const char *mmx_account_name(const struct mmx_account *account) {
    return account ? account->line->name : "";
}

void mmx_accounts_each_owner(void (*visit)(const void *owner, void *context), void *context) {
    for (const struct mmx_account *account = newest_account(); account; account = account->older)
        if (mmx_peek(account->reader)) visit(account->owner, context);
}

static void add_untold(struct mmx_statement statement, struct mmx_account *account) {
    __atomic_fetch_add(&account->reports_reading, 1, __ATOMIC_SEQ_CST);
    mmx_account_reader *reader = __atomic_load_n(&account->reader, __ATOMIC_SEQ_CST);
    if (reader && account->line->index < statement.count) {
        struct mmx_holding *last = &statement.lines[account->line->index].last;
        struct mmx_holding untold =
            difference(peek_holding(&account->told), reader(account->owner));
        *last = mmx_holding_sum(*last, untold);
    }
    __atomic_fetch_sub(&account->reports_reading, 1, __ATOMIC_SEQ_CST);
}

static struct mmx_account_line copy_line(const struct line *line) {
    const struct mmx_collections *collections = &line->collections;
    return (struct mmx_account_line){
        .family = mmx_spelling_of((int)line->family, MMX_ACCOUNT_FAMILY_NAMES),
        .name = line->name,
        .last = peek_holding(&line->now),
        .held_at_heap_peak = mmx_peek(line->held_at_heap_peak),
        .collections = {mmx_peek(collections->count), mmx_peek(collections->pause_ns),
                        mmx_peek(collections->longest_pause_ns)}};
}

struct mmx_statement mmx_accounts_read(struct mmx_account_line *lines) {
    struct line *newest = newest_line();
    struct mmx_statement statement = {lines, newest ? newest->index + 1 : 0};
    for (const struct line *line = newest; line; line = line->older)
        lines[line->index] = copy_line(line);
    for (struct mmx_account *account = newest_account(); account; account = account->older)
        if (mmx_peek(account->reader)) add_untold(statement, account);
    for (struct line *line = newest; line; line = line->older) {
        struct mmx_account_line *copy = &lines[line->index];
        copy->last = mmx_holding_settled(copy->last);
        copy->peak = raise_peak(line, copy->last);
    }
    return statement;
}

void mmx_accounts_restart(void) {
    for (struct line *line = books.lines; line; line = line->older) {
        line->peak = mmx_holding_settled(line->now);
        line->collections = (struct mmx_collections){0};
    }
    copy_to_heap_peak();
}

void mmx_accounts_each_lock(mmx_lock_action *action) {
    action(&books.lock);
}
