/* fault.h - stops a program that has misused the heap. */
#ifndef MMX_FAULT_H
#define MMX_FAULT_H
#include "base/compiler.h"
#include "base/text.h"

enum mmx_fault {
    MMX_FAULT_FREED,    /* the block is already free: a double free, if the call is free */
    MMX_FAULT_FOREIGN,  /* the address is not in our heap */
    MMX_FAULT_INTERIOR, /* it is in our heap, but no block starts there */
    MMX_FAULT_CORRUPT,  /* the program overwrote a header or a free block */
};

/* Prints one line that names the call, the address and the fault, then aborts. */
_Noreturn void mmx_fault(const char *call, const void *address, enum mmx_fault fault);
/* The same for a fault that the caller puts in words. */
_Noreturn void mmx_fault_named(const char *call, const void *address, const char *fault);
/* If set, prints what follows that line. */
extern MMX_HIDDEN void (*mmx_fault_epilogue)(const char *call);

/* To stderr, or to a log that has replaced it: that is where a server's fault is wanted. */
void mmx_fault_print(const struct mmx_text *text);

#endif
