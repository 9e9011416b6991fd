#include "api/memory.h"
#include "base/os.h"
#include "base/stack/unwind.h"
#include "space/map.h"
#include "strategy/unrouted.h"
#include <link.h>

/* MMX_ALIGN can make malloc's less. */
#define BACKING_ALIGN 16
/* No page is smaller. */
#define TOUCH_STEP_BYTES (4 * MMX_KIB)

/* A read would only map the shared page of zeros. */
static void write_pages(char *start, size_t size) {
    for (volatile char *at = start; at < start + size;
         at = mmx_align_up((const char *)at + 1, TOUCH_STEP_BYTES))
        *at = *at;
}

static void read_pages(const char *start, size_t size) {
    for (const volatile char *at = start; at < start + size;
         at = mmx_align_up((const char *)at + 1, TOUCH_STEP_BYTES))
        (void)*at;
}

/* The data of a static program may be vast, or have pages that it has protected. */
#ifdef MMX_STATIC
#define UNREAD_SEGMENTS PF_W
#else
#define UNREAD_SEGMENTS 0
#endif

/* Else a path's first run would fault. The lowest segment starts with the headers. */
static void read_library(void) {
    const ElfW(Ehdr) *file = (const ElfW(Ehdr) *)(const void *)__ehdr_start;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(const void *)(__ehdr_start + file->e_phoff);
    const ElfW(Phdr) *lowest = NULL;
    for (size_t left = file->e_phnum; left--; segment++) {
        if (segment->p_type != PT_LOAD) continue;
        if (!lowest) lowest = segment;
        if (!(segment->p_flags & UNREAD_SEGMENTS))
            read_pages(__ehdr_start + (segment->p_vaddr - lowest->p_vaddr), segment->p_memsz);
    }
}

/* `free` looks up that of a routed block. */
static void read_tags(const char *start, size_t size) {
    for (const char *at = start; at < start + size; at = mmx_align_up(at + 1, MMX_UNIT_BYTES))
        mmx_tag_of(at);
}

bool mmx_memory_settle(void *start, size_t size, enum mmx_residency residency) {
    if (residency == MMX_ON_DEMAND) return true;
    int error = residency == MMX_LOCKED ? -mmx_os_lock(start, size, true) : 0;
    if (error) return mmx_fail_with(error);
    write_pages(start, size);
    read_tags(start, size);
    read_library();
    return true;
}

void mmx_memory_unsettle(void *start, size_t size, enum mmx_residency residency) {
    if (residency == MMX_LOCKED) mmx_os_lock(start, size, false);
}

static bool is_heap(const struct mmx_backing *backing) {
    return !backing || !backing->allocate;
}

/* Locks do not nest, so reserved memory shares no page. Nor does it lie in one of malloc's chunks,
 * where `free` would take the header of a real-time heap's block for one of its own. */
static void *take(const struct mmx_backing *backing, size_t size, enum mmx_residency residency) {
    if (!is_heap(backing)) return backing->allocate(backing->context, size);
    if (residency == MMX_ON_DEMAND)
        return aligned_alloc(BACKING_ALIGN, mmx_round_up(size, BACKING_ALIGN));
    return aligned_alloc(MMX_UNIT_BYTES, mmx_round_up(size, mmx_page_bytes()));
}

static void give(const struct mmx_backing *backing, void *start, size_t size) {
    if (is_heap(backing)) return free(start);
    if (!backing->free) return;
    int saved_errno = errno;
    (void)mmx_unrouted((backing->free(backing->context, start, size), 0));
    errno = saved_errno;
}

void *mmx_memory_take(const struct mmx_backing *backing, size_t size,
                      enum mmx_residency residency) {
    void *start = size < MMX_TOO_MANY_BYTES ? mmx_unrouted(take(backing, size, residency)) : NULL;
    if (!start) return mmx_fail_with(ENOMEM);
    if (mmx_memory_settle(start, size, residency)) return start;
    give(backing, start, size);
    return NULL;
}

void mmx_memory_give(const struct mmx_backing *backing, void *start, size_t size,
                     enum mmx_residency residency) {
    mmx_memory_unsettle(start, size, residency);
    give(backing, start, size);
}
