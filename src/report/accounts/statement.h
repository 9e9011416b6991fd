/* statement.h - the accounts as a report reads them: a line for each family and name. */
#ifndef MMX_STATEMENT_H
#define MMX_STATEMENT_H
#include "base/lock.h"
#include "base/text.h"
#include "report/accounts/accounts.h"

/* Longer names are cut. Those past the first so many share one line for each family. */
enum { MMX_ACCOUNT_NAME_BYTES = 64, MMX_ACCOUNT_NAMES_MAX = 1000 };
enum { MMX_ACCOUNT_LINES_MAX = MMX_ACCOUNT_NAMES_MAX + MMX_ACCOUNT_FAMILY_COUNT };

struct mmx_collections {
    size_t count;
    size_t pause_ns, longest_pause_ns;
};

struct mmx_account_line {
    struct mmx_span family; /* untrusted in a saved report, as the name always is */
    const char *name;
    struct mmx_holding peak; /* each figure's own */
    struct mmx_holding last;
    size_t held_at_heap_peak;
    struct mmx_collections collections;
};

struct mmx_statement {
    struct mmx_account_line *lines; /* in the order of first use */
    size_t count;
};

/* Asks every reader. `lines` has room for MMX_ACCOUNT_LINES_MAX. Takes no lock, so it is safe at
 * any moment; while other threads work, the figures are approximate. */
struct mmx_statement mmx_accounts_read(struct mmx_account_line *lines);

/* The heap has set a new peak. The cost depends on the lines, not on the owners. */
void mmx_accounts_note_heap_peak(void);

/* In a forked child, whose peaks and collections start afresh. */
void mmx_accounts_restart(void);

void mmx_accounts_each_lock(mmx_lock_action *action);

#endif
