/* frame_rule.h - how to step from a frame to its caller's on x86-64, boiled down from the tables
 * that exceptions use. Takes no lock and allocates nothing, as for unwind.h. */
#ifndef MMX_FRAME_RULE_H
#define MMX_FRAME_RULE_H
#include <stdint.h>

enum mmx_frame_kind {
    MMX_FRAME_LAST,    /* it has no caller, or no table */
    MMX_FRAME_FROM_SP, /* the caller's stack pointer is `size_words` above this frame's */
    MMX_FRAME_FROM_FP, /* or above its frame pointer */
    MMX_FRAME_UNUSUAL, /* it takes a full unwinder, as a signal's frame does */
};

#define MMX_FRAME_WORDS_BITS 20
#define MMX_FRAME_SLOT_BITS 8

/* The return address is the word below the caller's stack pointer. */
struct mmx_frame_rule {
    enum mmx_frame_kind kind;
    uint32_t size_words; /* 0 for the last frame and for an unusual one */
    uint32_t fp_slot; /* how many words below it the frame pointer is saved; 0 if it is unchanged */
};

/* For the frame that is waiting at this return address. */
struct mmx_frame_rule mmx_frame_rule_at(uintptr_t address);

#endif
