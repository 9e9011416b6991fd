/* accounts.h - how pools, collectors and other owners of memory show in the report, under names
 * that the user gives. Nothing here uses the heap or changes errno. */
#ifndef MMX_ACCOUNTS_H
#define MMX_ACCOUNTS_H
#include <stddef.h>
#include <stdint.h>

enum mmx_account_family {
    MMX_ACCOUNT_POOL,
    MMX_ACCOUNT_REGION,
    MMX_ACCOUNT_REALTIME,
    MMX_ACCOUNT_REF,
    MMX_ACCOUNT_ARRAY,
    MMX_ACCOUNT_STORE,
    MMX_ACCOUNT_GC,
    MMX_ACCOUNT_HEAP,
    MMX_ACCOUNT_FAMILY_COUNT,
};
#define MMX_ACCOUNT_FAMILY_NAMES "pool region realtime ref array store gc heap"

struct mmx_holding {
    size_t held_bytes;
    size_t used_bytes;
    size_t objects;
};

/* In a change, a fall is a figure that has wrapped around. */
static inline struct mmx_holding mmx_holding_sum(struct mmx_holding one, struct mmx_holding other) {
    return (struct mmx_holding){one.held_bytes + other.held_bytes,
                                one.used_bytes + other.used_bytes, one.objects + other.objects};
}

/* Changes from several threads can take a sum below zero for a moment. This makes that zero. */
struct mmx_holding mmx_holding_settled(struct mmx_holding sum);

/* Tells a report what the owner holds now, so that its hit paths need not. It runs in any thread or
 * in a signal handler, while the owner works: it may only peek at the owner's own record. */
typedef struct mmx_holding mmx_account_reader(const void *owner);

/* One owner's share of a line of the report. Every call here takes NULL, and then does nothing. */
struct mmx_account;

/* `name` is copied, and may be NULL. So may `reader`, and must be unless `owner` stays readable
 * until the account is closed. NULL if the kernel refuses memory. Takes a lock, as closing does. */
struct mmx_account *mmx_account_open(enum mmx_account_family family, const char *name,
                                     mmx_account_reader *reader, const void *owner);

/* Asks the reader once more, for the sake of the peak. The line stays in the report. */
void mmx_account_close(struct mmx_account *account);

void mmx_account_set_figures(struct mmx_account *account, size_t held_bytes, size_t used_bytes,
                             size_t objects);

/* For slow paths, one thread at a time: no lock, no system call. The line's peak is the most that
 * was ever set, so call it after growing and before shrinking. Inline, since a struct that is
 * passed through memory costs more than the rest. */
static inline void mmx_account_set(struct mmx_account *account, struct mmx_holding holding) {
    mmx_account_set_figures(account, holding.held_bytes, holding.used_bytes, holding.objects);
}

/* In place of setting an account that many threads share. Its reader then gives what has not been
 * added yet, and both must have come to zero when it is closed. */
void mmx_account_add(struct mmx_account *account, struct mmx_holding change);

/* Raises the line's peak as if `change` had been added for a moment. */
void mmx_account_note_height(struct mmx_account *account, struct mmx_holding change);

/* Counts one collection, which stopped the program for so long. */
void mmx_account_add_collection(struct mmx_account *account, uint64_t pause_ns);

/* Untrusted text that lasts for ever; "" if there is none. */
const char *mmx_account_name(const struct mmx_account *account);

/* For the marker: an owner that has a reader must not be collected. The world is stopped. */
void mmx_accounts_each_owner(void (*visit)(const void *owner, void *context), void *context);

#endif
