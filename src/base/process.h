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

size_t mmx_process_parent_id(void);
void mmx_process_add_host_name(struct mmx_text *text);

/* By the kernel's own count. All zero without /proc. */
struct mmx_process_memory {
    size_t resident_bytes;
    size_t anonymous_bytes; /* of those, the ones that are neither shared nor a file's */
};
struct mmx_process_memory mmx_process_memory(void);
/* The most that has been resident since exec; 0 without /proc. */
size_t mmx_process_peak_resident_bytes(void);

#define MMX_THREAD_NAME_BYTES 16
/* Whether a seccomp filter may kill for an unusual call. Asks only with calls that the loader has
 * made already, so it is safe before main. */
bool mmx_process_may_be_sandboxed(void);

/* The letter that a `stat` file of /proc gives. Both are 0 if that cannot be read. */
char mmx_process_state(const char *stat_path);
size_t mmx_process_thread_count(void);

size_t mmx_process_thread_id(void);
void mmx_process_read_thread_name(char name[MMX_THREAD_NAME_BYTES]);
bool mmx_process_has_thread(size_t thread_id);
/* For use once the main thread has ended: whether only the caller is left. Without /proc, true. */
bool mmx_process_is_down_to_this_thread(void);

/* Runs no handlers. */
_Noreturn void mmx_process_exit(int status);

#endif
