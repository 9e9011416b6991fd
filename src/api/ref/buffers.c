/* A buffer is a reference-counted object with no destructor, so its bytes may be copied. */
#include "api/ref/objects.h"
#include <string.h>

struct mmx_buffer *mmx_buffer_create(struct mmx_ref_type *type, const void *bytes, size_t size) {
    if (type && type->destructor) return mmx_fail_with(EINVAL);
    if (!bytes) return MMX_OWN(mmx_ref_alloc_zeroed)(type, size);
    void *object = MMX_OWN(mmx_ref_alloc)(type, size);
    return object ? memcpy(object, bytes, size) : NULL;
}

/* A weak reference counts, since its holder may lock it at any moment. */
static bool is_shared(const struct mmx_buffer *buffer, const char *call) {
    return mmx_ref_live_counts(buffer, call) != MMX_REF_SOLE_;
}

/* The first `size` bytes, of which any new ones are not set. */
static char *copy_of(const struct mmx_buffer *buffer, size_t size) {
    struct mmx_ref_type *type = mmx_ref_type_at(mmx_ref_type_index(mmx_ref_header_of_(buffer)));
    if (type->destructor) return mmx_fail_with(EINVAL);
    char *copy = MMX_OWN(mmx_ref_alloc)(type, size);
    return copy ? memcpy(copy, buffer, mmx_min(size, mmx_ref_size(buffer))) : NULL;
}

/* The header has no capacity, so a block with room ends at the next of four steps to a doubling. */
static size_t with_room(size_t bytes) {
    return mmx_round_up(bytes, (size_t)1 << (mmx_highest_bit(bytes | 64) - 2));
}

/* Sets `*has_room` to whether the new block has it. */
static struct mmx_ref_header_ *reallocate(struct mmx_ref_header_ *header, size_t bytes,
                                          bool *has_room) {
    int saved_errno = errno;
    void *moved = *has_room ? mmx_block_resize(header, with_room(bytes), MMX_FAMILY_REF) : NULL;
    errno = saved_errno;
    *has_room = moved;
    return moved
               ? moved
               : mmx_block_resize(header, mmx_max(bytes, MMX_REF_HEADER_BYTES + 1), MMX_FAMILY_REF);
}

static char *resized(struct mmx_buffer *buffer, size_t size) {
    struct mmx_ref_header_ *header = mmx_ref_header_of_(buffer);
    if (size > MMX_REF_SIZE_MAX) return mmx_fail_with(ENOMEM);
    size_t type_index = mmx_ref_type_index(header), old_bytes = mmx_ref_block_bytes(header);
    size_t bytes = MMX_REF_HEADER_BYTES + size;
    bool grows = bytes > old_bytes;
    bool has_room = grows && !mmx_is_debugging(); /* which would hide overflows */
    bool fits = grows && header->size_and_type & MMX_REF_HAS_ROOM && bytes <= with_room(old_bytes);
    if (!fits && !(header = reallocate(header, bytes, &has_room))) return NULL;
    header->size_and_type =
        size << MMX_REF_SIZE_SHIFT_ | (has_room ? MMX_REF_HAS_ROOM : 0) | type_index;
    if (!grows || !mmx_tally_try_add(type_index, bytes - old_bytes, false))
        mmx_tally_slowly(type_index, (ptrdiff_t)(bytes - old_bytes), 0);
    return (char *)(header + 1);
}

static char *own_with_size(struct mmx_buffer **buffer, size_t size, bool shared) {
    char *bytes = shared ? copy_of(*buffer, size) : resized(*buffer, size);
    if (!bytes) return NULL;
    if (shared) mmx_ref_release_shared(*buffer);
    *buffer = (struct mmx_buffer *)bytes;
    return bytes;
}

void *mmx_buffer_edit(struct mmx_buffer **buffer) {
    if (!*buffer) return mmx_fail_with(EINVAL);
    return is_shared(*buffer, "mmx_buffer_edit")
               ? own_with_size(buffer, mmx_ref_size(*buffer), true)
               : (void *)*buffer;
}

bool mmx_buffer_resize(struct mmx_buffer **buffer, size_t size) {
    if (!*buffer) return mmx_fail_with(EINVAL);
    bool shared = is_shared(*buffer, "mmx_buffer_resize");
    size_t old_size = mmx_ref_size(*buffer);
    if (size == old_size) return true;
    char *bytes = own_with_size(buffer, size, shared);
    if (bytes && size > old_size) memset(bytes + old_size, 0, size - old_size);
    return bytes;
}
MMX_DEFINE_OWN(mmx_buffer_resize);

bool mmx_buffer_append(struct mmx_buffer **buffer, const void *bytes, size_t size) {
    if (!*buffer) return mmx_fail_with(EINVAL);
    bool shared = is_shared(*buffer, "mmx_buffer_append");
    size_t old_size = mmx_ref_size(*buffer), offset = (uintptr_t)bytes - (uintptr_t)*buffer;
    if (!size) return true;
    if (size > MMX_REF_SIZE_MAX) return mmx_fail_with(ENOMEM);
    if (!bytes) return MMX_OWN(mmx_buffer_resize)(buffer, old_size + size);
    char *start = own_with_size(buffer, old_size + size, shared);
    if (start) memcpy(start + old_size, offset < old_size ? start + offset : bytes, size);
    return start;
}
