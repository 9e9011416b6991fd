/* process.h - who this process is, and how it ends. */
#ifndef MMX_PROCESS_H
#define MMX_PROCESS_H
#include "base/text.h"
#include <stddef.h>

/* Asks the kernel each time, so it is right in a vfork child too. */
size_t mmx_process_id(void);

/* Adds the start time, which survives exec and tells apart two processes that had the same id.
 * Adds nothing without /proc. */
void mmx_process_add_start_time(struct mmx_text *text);

/* Runs no handlers. */
_Noreturn void mmx_process_exit(int status);

#endif
