/* registry.h - the roots, ranges and finalizers that the program has registered. The lock of the
 * collector's heap is held. Adding fails only for want of memory. */
#ifndef MMX_REGISTRY_H
#define MMX_REGISTRY_H
#include "gc/tracing/marker.h"
#include <mmx/gc.h>

bool mmx_registry_add_root(const void *pointer);
bool mmx_registry_remove_root(const void *pointer);
bool mmx_registry_add_range(const void *start, size_t size);
bool mmx_registry_remove_range(const void *start);

struct mmx_finalization {
    void *block;
    mmx_gc_finalizer *finalizer; /* NULL for none */
    void *context;
};

bool mmx_registry_set_finalizer(struct mmx_finalization finalization);
/* The block is being freed. Its finalizer passes to `successor`, unless that is NULL. */
void mmx_registry_pass_finalizer(const void *block, void *successor);
/* Needs no lock. */
bool mmx_registry_has_due(void);
struct mmx_finalization mmx_registry_take_due(void);

/* Marks all that is registered, but for blocks whose finalizers are not yet due. */
void mmx_registry_mark(struct mmx_marker *marker);
/* After all other marking: finalizers of unmarked blocks fall due, and keep what they can reach. */
void mmx_registry_mark_finalizable(struct mmx_marker *marker, bool (*is_marked)(const void *block));

#endif
