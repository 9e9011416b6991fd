#include "api/pool/lock_free.h"
#include "base/bits.h"
#include "base/compiler.h"

/* A thread may read one that another has just taken and is writing to. It then finds that `top`
 * has changed, and ignores what it read. */
struct __attribute__((may_alias)) free_object {
    uint32_t next;
    uint32_t count; /* from this one down */
};

static struct free_object *object_at(const struct mmx_lock_free *stack, uint32_t number) {
    return (struct free_object *)(stack->first + (number - 1) * stack->object_bytes);
}

static uint32_t count_from(const struct mmx_lock_free *stack, uint32_t number) {
    return number ? mmx_peek(object_at(stack, number)->count) : 0;
}

static uint64_t read_top(const struct mmx_lock_free *stack) {
    return __atomic_load_n(&stack->top, __ATOMIC_ACQUIRE);
}

static bool replace_top(struct mmx_lock_free *stack, uint64_t *seen, uint32_t number) {
    return __atomic_compare_exchange_n(&stack->top, seen, (*seen | UINT32_MAX) + 1 + number, true,
                                       __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static void *pop(struct mmx_lock_free *stack) {
    for (uint64_t top = read_top(stack); (uint32_t)top;) {
        struct free_object *object = object_at(stack, (uint32_t)top);
        if (replace_top(stack, &top, mmx_peek(object->next))) return object;
    }
    return NULL;
}

static void *take_fresh(struct mmx_lock_free *stack) {
    for (uint32_t used = mmx_peek(stack->used_count); used < stack->capacity;)
        if (__atomic_compare_exchange_n(&stack->used_count, &used, used + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return object_at(stack, used + 1);
    return NULL;
}

/* The last fresh object may go just after another was freed, hence the second look. */
void *mmx_lock_free_take(struct mmx_lock_free *stack, bool reuses) {
    void *object = reuses ? pop(stack) : NULL;
    if (!object) object = take_fresh(stack);
    if (!object && reuses) object = pop(stack);
    return object ? object : mmx_fail_with(ENOMEM);
}

void mmx_lock_free_give(struct mmx_lock_free *stack, void *object) {
    struct free_object *freed = object;
    uint32_t number = (uint32_t)((size_t)((char *)object - stack->first) / stack->object_bytes) + 1;
    uint64_t top = read_top(stack);
    do {
        mmx_poke(freed->next, (uint32_t)top);
        mmx_poke(freed->count, count_from(stack, (uint32_t)top) + 1);
    } while (!replace_top(stack, &top, number));
}

size_t mmx_lock_free_live_count(const struct mmx_lock_free *stack) {
    size_t free_count = count_from(stack, (uint32_t)read_top(stack));
    size_t used_count = mmx_peek(stack->used_count);
    return used_count - mmx_min(free_count, used_count);
}

void mmx_lock_free_start(struct mmx_lock_free *stack, const struct mmx_depot *depot) {
    *stack = (struct mmx_lock_free){.first = depot->fresh,
                                    .object_bytes = depot->object_bytes,
                                    .capacity = (uint32_t)depot->capacity};
}

void mmx_lock_free_stop(struct mmx_lock_free *stack, struct mmx_depot *depot) {
    depot->fresh += stack->used_count * stack->object_bytes;
    mmx_poke(depot->out_count, stack->used_count);
    for (void *object; (object = pop(stack));) mmx_depot_give(depot, object);
    stack->first = NULL;
}
