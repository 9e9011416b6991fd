/* fault.h - stops a program that has misused the heap. */
#ifndef MMX_FAULT_H
#define MMX_FAULT_H

enum mmx_fault {
    MMX_FAULT_FREED,    /* the block is already free: a double free, if the call is free */
    MMX_FAULT_FOREIGN,  /* the address is not in our heap */
    MMX_FAULT_INTERIOR, /* it is in our heap, but no block starts there */
    MMX_FAULT_CORRUPT,  /* the program overwrote a header or a free block */
};

/* Prints one line that names the call, the address and the fault, then aborts. */
_Noreturn void mmx_fault(const char *call, const void *address, enum mmx_fault fault);

#endif
