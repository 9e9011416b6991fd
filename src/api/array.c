#include "api/blocks.h"
#include "report/accounts/accounts.h"
#include <mmx/array.h>
#include <string.h>

/* The first items lie in the array's own record, so a small array is one block of 112 bytes. */
enum { INNER_BYTES = 64 };

struct array {
    struct mmx_array shown;
    struct mmx_account *account;
    _Alignas(16) char inner[INNER_BYTES];
};

static struct array *checked(const struct mmx_array *array, const char *call) {
    if (mmx_is_debugging()) mmx_debug_expect(array, MMX_FAMILY_ARRAY, call);
    return (struct array *)array;
}

static bool is_inner(const struct array *array) {
    return mmx_peek(array->shown.items) == array->inner;
}

static char *item_at(const struct mmx_array *array, size_t index) {
    return (char *)array->items + index * array->item_size;
}

MMX_INLINE struct mmx_holding read_array(const void *owner) {
    const struct array *array = owner;
    size_t count = mmx_peek(array->shown.count), item_size = array->shown.item_size;
    size_t outer_bytes = is_inner(array) ? 0 : mmx_peek(array->shown.capacity) * item_size;
    return (struct mmx_holding){sizeof *array + outer_bytes, count * item_size, count};
}

static void tell_account(struct array *array) {
    if (array->account) mmx_account_set(array->account, read_array(array));
}

static void use_inner(struct array *array) {
    size_t item_size = array->shown.item_size;
    array->shown.items = array->inner;
    array->shown.capacity = item_size > INNER_BYTES ? 0 : INNER_BYTES / (unsigned)item_size;
}

/* With `earlier` as the capacity to grow from: 0 gives exactly what is needed. */
static bool grow(struct array *array, size_t earlier, size_t needed) {
    struct mmx_array *shown = &array->shown;
    bool was_inner = is_inner(array);
    void *items = mmx_block_grow(was_inner ? NULL : shown->items, &earlier, needed,
                                 shown->item_size, MMX_FAMILY_ARRAY);
    if (!items) return false;
    if (was_inner) memcpy(items, array->inner, shown->count * shown->item_size);
    shown->items = items;
    shown->capacity = earlier;
    tell_account(array);
    return true;
}

static bool make_room(struct array *array, size_t more) {
    size_t count = array->shown.count, capacity = array->shown.capacity;
    if (more <= capacity - count) return true;
    return more > PTRDIFF_MAX ? (bool)mmx_fail_with(ENOMEM) : grow(array, capacity, count + more);
}

struct mmx_array *mmx_array_create(const struct mmx_array_options *options) {
    struct mmx_array_options wanted = options ? *options : (struct mmx_array_options){0};
    struct array *array = mmx_block_new(sizeof *array, MMX_FAMILY_ARRAY);
    if (!array) return NULL;
    array->shown.count = 0;
    array->shown.item_size = mmx_max(wanted.item_size, 1);
    array->account = NULL;
    use_inner(array);
    if (wanted.capacity > array->shown.capacity && !grow(array, 0, wanted.capacity)) {
        mmx_block_free(array, MMX_FAMILY_ARRAY, "mmx_array_create");
        return NULL;
    }
    if (wanted.name)
        array->account = mmx_account_open(MMX_ACCOUNT_ARRAY, wanted.name, read_array, array);
    tell_account(array);
    return &array->shown;
}

void mmx_array_destroy(struct mmx_array *shown) {
    static const char call[] = "mmx_array_destroy";
    if (!shown) return;
    struct array *array = checked(shown, call);
    if (array->account) mmx_account_close(array->account);
    if (!is_inner(array)) mmx_block_free(shown->items, MMX_FAMILY_ARRAY, call);
    mmx_block_free(array, MMX_FAMILY_ARRAY, call);
}

struct mmx_array_stats mmx_array_stats(const struct mmx_array *array) {
    struct mmx_holding holding = read_array(checked(array, "mmx_array_stats"));
    return (struct mmx_array_stats){holding.objects, holding.used_bytes, holding.held_bytes};
}

bool mmx_array_reserve(struct mmx_array *shown, size_t capacity) {
    struct array *array = checked(shown, "mmx_array_reserve");
    return capacity <= shown->capacity || grow(array, shown->capacity, capacity);
}

bool mmx_array_push_slow(struct mmx_array *shown, size_t item_size) {
    struct array *array = checked(shown, "MMX_ARRAY_PUSH");
    if (item_size != shown->item_size)
        mmx_misuse("MMX_ARRAY_PUSH", shown, "the type's size is not that of the array's items");
    return make_room(array, 1);
}

void *mmx_array_at_slow(const struct mmx_array *array) {
    checked(array, "mmx_array_at");
    return mmx_fail_with(ERANGE);
}

/* Fills a gap from the array's own bytes at `from`, those past the gap having moved up. */
static void fill_from_within(char *items, size_t gap, size_t from, size_t bytes) {
    size_t before = from < gap ? mmx_min(gap - from, bytes) : 0;
    memcpy(items + gap, items + from, before);
    memcpy(items + gap + before, items + from + before + bytes, bytes - before);
}

static bool insert(struct array *array, size_t index, const void *items, size_t count) {
    struct mmx_array *shown = &array->shown;
    size_t item_size = shown->item_size, used_bytes = shown->count * item_size;
    size_t from = (uintptr_t)items - (uintptr_t)shown->items;
    if (index > shown->count) return mmx_fail_with(ERANGE);
    /* Spare capacity, such as a popped item's place, would be overwritten before it was read. */
    if (count && from < shown->capacity * item_size &&
        (from >= used_bytes || count > (used_bytes - from) / item_size))
        return mmx_fail_with(EINVAL);
    if (!make_room(array, count)) return false;
    size_t gap = index * item_size, bytes = count * item_size;
    char *start = shown->items;
    if (gap < used_bytes) memmove(start + gap + bytes, start + gap, used_bytes - gap);
    if (!items)
        memset(start + gap, 0, bytes);
    else if (from < used_bytes)
        fill_from_within(start, gap, from, bytes);
    else
        memcpy(start + gap, items, bytes);
    shown->count += count;
    return true;
}

bool mmx_array_insert(struct mmx_array *shown, size_t index, const void *items, size_t count) {
    return insert(checked(shown, "mmx_array_insert"), index, items, count);
}

bool mmx_array_append(struct mmx_array *shown, const void *items, size_t count) {
    struct array *array = checked(shown, "mmx_array_append");
    return insert(array, shown->count, items, count);
}

/* The account learns the height before each fall. */
static void cut_to(struct array *array, size_t count) {
    tell_account(array);
    array->shown.count = count;
}

bool mmx_array_resize(struct mmx_array *shown, size_t count) {
    struct array *array = checked(shown, "mmx_array_resize");
    if (count > shown->count) return insert(array, shown->count, NULL, count - shown->count);
    cut_to(array, count);
    return true;
}

bool mmx_array_remove(struct mmx_array *shown, size_t index, size_t count) {
    struct array *array = checked(shown, "mmx_array_remove");
    if (index > shown->count || count > shown->count - index) return mmx_fail_with(ERANGE);
    memmove(item_at(shown, index), item_at(shown, index + count),
            (shown->count - index - count) * shown->item_size);
    cut_to(array, shown->count - count);
    return true;
}

void mmx_array_clear(struct mmx_array *shown) {
    cut_to(checked(shown, "mmx_array_clear"), 0);
}

void mmx_array_trim(struct mmx_array *shown) {
    struct array *array = checked(shown, "mmx_array_trim");
    size_t bytes = shown->count * shown->item_size;
    void *items = shown->items;
    if (is_inner(array) || shown->count == shown->capacity) return;
    if (bytes <= INNER_BYTES) {
        memcpy(array->inner, items, bytes);
        use_inner(array);
        mmx_block_free(items, MMX_FAMILY_ARRAY, "mmx_array_trim");
    } else if ((items = mmx_block_resize(items, bytes, MMX_FAMILY_ARRAY))) {
        shown->items = items;
        shown->capacity = shown->count;
    }
    tell_account(array);
}
