/* waits.h - hides a stop from a thread that was waiting in the kernel. Only for x86-64. */
#ifndef MMX_WAITS_H
#define MMX_WAITS_H
#ifdef __x86_64__
#include <stdbool.h>
#include <sys/user.h>

/* Below the stack pointer, and in use all the same. */
#define MMX_RED_ZONE_BYTES 128

/* Takes the registers of a thread that is about to be let go. True if it has changed them. */
bool mmx_wait_resume(struct user_regs_struct *registers);

#endif
#endif
