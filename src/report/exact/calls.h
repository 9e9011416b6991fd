/* calls.h - counts each thread's calls. */
#ifndef MMX_CALLS_H
#define MMX_CALLS_H
#include "base/compiler.h"
#include "base/process.h"

/* realloc counts as an allocation if it gets no block, and as a free if it gets no size. */
struct mmx_calls {
    size_t allocations, reallocations, frees, failures;
    size_t allocated_bytes; /* asked for in all, by reallocations too */
};

/* Only its thread writes one; anybody may read it. */
struct mmx_thread_record {
    struct mmx_calls calls;
    size_t freed_bytes;
    size_t look_at_freed_bytes; /* reaching it calls for a look at the peak */
    size_t net_bytes_at_look;
    size_t looks;
    size_t id; /* 0 while the record is vacant */
    char name[MMX_THREAD_NAME_BYTES];
    struct mmx_thread_record *next;
};

/* NULL until mmx_calls_register. */
extern MMX_HIDDEN MMX_THREAD_LOCAL struct mmx_thread_record *mmx_my_record;

/* Gives this thread a record. NULL if there is no memory for one. */
struct mmx_thread_record *mmx_calls_register(void);

/* The newest; the rest follow through `next`. */
const struct mmx_thread_record *mmx_calls_first_record(void);
struct mmx_calls mmx_calls_of(const struct mmx_thread_record *record);

/* Beyond a few hundred threads, those that have ended are added up and their records reused. */
struct mmx_ended_threads {
    size_t count;
    struct mmx_calls calls;
};
struct mmx_ended_threads mmx_calls_of_ended_threads(void);

struct mmx_calls mmx_calls_total(void);

/* In a forked child. */
void mmx_calls_restart(void);

#endif
