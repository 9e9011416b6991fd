#include "api/pool/lock_free.h"
#include "base/bits.h"
#include "base/compiler.h"

enum { STACKS = MMX_LOCK_FREE_STACKS };

struct __attribute__((may_alias)) free_object {
    uint32_t next;
    uint32_t count; /* from this one down */
};

static unsigned threads_seen;               /* relaxed */
static MMX_THREAD_LOCAL unsigned my_number; /* 0 until its first call */

/* Where this thread frees, and looks first. Threads are dealt the stacks in turn. */
static unsigned my_stack(void) {
    if (mmx_unlikely(!my_number))
        my_number = __atomic_add_fetch(&threads_seen, 1, __ATOMIC_RELAXED);
    return my_number % STACKS;
}

static struct free_object *object_at(const struct mmx_lock_free *list, uint32_t number) {
    return (struct free_object *)(list->first + (number - 1) * list->object_bytes);
}

/* Another thread may have just taken the object, and be writing to it. So what this returns counts
 * only if the top is the same afterwards. */
__attribute__((no_sanitize("thread"))) static struct free_object
glimpse(const struct mmx_lock_free *list, uint64_t top) {
    if (!(uint32_t)top) return (struct free_object){0};
    const volatile struct free_object *object = object_at(list, (uint32_t)top);
    return (struct free_object){object->next, object->count};
}

static uint64_t read_top(const struct mmx_lock_free *list, unsigned stack) {
    return __atomic_load_n(&list->stacks[stack].top, __ATOMIC_ACQUIRE);
}

static bool replace_top(struct mmx_lock_free *list, unsigned stack, uint64_t seen,
                        uint32_t number) {
    return __atomic_compare_exchange_n(&list->stacks[stack].top, &seen,
                                       (seen | UINT32_MAX) + 1 + number, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* If it finds every stack empty, it leaves the sum of their changes. */
MMX_INLINE void *pop(struct mmx_lock_free *list, uint32_t *changes) {
    *changes = 0;
    for (unsigned i = 0, stack = my_stack(); i < STACKS; i++, stack = (stack + 1) % STACKS) {
        uint64_t top;
        while ((uint32_t)(top = read_top(list, stack)))
            if (replace_top(list, stack, top, glimpse(list, top).next))
                return object_at(list, (uint32_t)top);
        *changes += (uint32_t)(top >> 32);
    }
    return NULL;
}

static void *take_fresh(struct mmx_lock_free *list) {
    for (uint32_t used = mmx_peek(list->used_count); used < list->capacity;)
        if (__atomic_compare_exchange_n(&list->used_count, &used, used + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return object_at(list, used + 1);
    return NULL;
}

/* The stacks were all empty at once only if two looks find that none has changed. */
void *mmx_lock_free_take(struct mmx_lock_free *list, bool reuses) {
    uint32_t changes = 0;
    for (uint64_t earlier = UINT64_MAX;; earlier = changes) {
        void *object = reuses ? pop(list, &changes) : NULL;
        if (object || (object = take_fresh(list))) return object;
        if (changes == earlier) return mmx_fail_with(ENOMEM);
    }
}

void mmx_lock_free_give(struct mmx_lock_free *list, void *object) {
    struct free_object *freed = object;
    uint32_t number = (uint32_t)((size_t)((char *)object - list->first) / list->object_bytes) + 1;
    for (unsigned stack = my_stack();;) {
        uint64_t top = read_top(list, stack);
        *freed = (struct free_object){(uint32_t)top, glimpse(list, top).count + 1};
        if (replace_top(list, stack, top, number)) return;
    }
}

static size_t count_on(const struct mmx_lock_free *list, unsigned stack) {
    for (;;) {
        uint64_t top = read_top(list, stack);
        size_t count = glimpse(list, top).count;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (read_top(list, stack) == top) return count;
    }
}

size_t mmx_lock_free_live_count(const struct mmx_lock_free *list) {
    size_t free_count = 0;
    for (unsigned stack = 0; stack < STACKS; stack++) free_count += count_on(list, stack);
    size_t used_count = mmx_peek(list->used_count);
    return used_count - mmx_min(free_count, used_count);
}

void mmx_lock_free_start(struct mmx_lock_free *list, const struct mmx_depot *depot) {
    my_stack(); /* so that `threads_seen` has had its page fault */
    *list = (struct mmx_lock_free){.first = depot->fresh,
                                   .object_bytes = depot->object_bytes,
                                   .capacity = (uint32_t)depot->capacity};
}

void mmx_lock_free_clear(struct mmx_lock_free *list) {
    for (unsigned stack = 0; stack < STACKS; stack++) mmx_poke(list->stacks[stack].top, 0);
    mmx_poke(list->used_count, 0);
}

void mmx_lock_free_stop(struct mmx_lock_free *list, struct mmx_depot *depot) {
    depot->fresh += list->used_count * list->object_bytes;
    mmx_poke(depot->out_count, list->used_count);
    uint32_t unused;
    for (void *object; (object = pop(list, &unused));) mmx_depot_give(depot, object);
    mmx_poke(list->used_count, 0);
}
