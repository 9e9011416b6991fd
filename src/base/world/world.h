/* world.h - runs a job while every other thread of the process stands still. It sends no signal,
 * and a thread that was waiting in the kernel goes on waiting. */
#ifndef MMX_WORLD_H
#define MMX_WORLD_H
#include "base/pile.h"

struct mmx_stopped_thread {
    char *stack_end; /* the lowest address of its stack that is in use */
    char *locals;    /* an address among its thread-local data */
    int id;
    int signal; /* that it was about to take, or 0 */
};

struct mmx_world {
    const struct mmx_stopped_thread *threads; /* the caller is the first */
    size_t thread_count;
    struct mmx_extent registers; /* of the others; the caller's are on its stack */
    void *signal_stack;          /* the caller's; the kernel does not tell the others' */
    bool is_forked;              /* threads may have vanished in the midst of their work */
};

/* Here and below, a problem is NULL or a phrase for the user. */
typedef const char *mmx_world_job(const struct mmx_world *world, void *context);
#define MMX_NO_MEMORY "there is no memory to work in"
#define MMX_NO_PROC "/proc cannot be read"

/* The caller holds every lock and blocks every signal. The job may run in a helper process, which
 * shares the caller's memory, descriptors and thread-local data. */
const char *mmx_world_run(mmx_world_job *job, void *context);

/* Maps what that needs ahead of time, and notes which process this is. False if it cannot. */
bool mmx_world_prepare(void);
/* In the child, so that it is not taken for a child of vfork that it starts. */
void mmx_world_note_fork(void);

#endif
