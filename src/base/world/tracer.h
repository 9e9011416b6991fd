/* tracer.h - stops the other threads with ptrace, from a process that lives for one job. */
#ifndef MMX_TRACER_H
#define MMX_TRACER_H
#include "base/world/world.h"

/* Adds them to a world that has only the caller. */
const char *mmx_tracer_run(const struct mmx_world *alone, mmx_world_job *job, void *context);

#endif
