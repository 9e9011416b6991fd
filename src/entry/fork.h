/* fork.h - keeps the heap whole across fork. */
#ifndef MMX_FORK_H
#define MMX_FORK_H

/* May be called more than once, but not from malloc: registering can allocate under a libc lock. */
void mmx_fork_handlers_register(void);

#endif
