/* mmx/array.h - growable arrays. See mmx_array(3). */
#ifndef MMX_PUBLIC_ARRAY_H
#define MMX_PUBLIC_ARRAY_H
#include <mmx/common.h>

/* The program may read these. `items` moves when the capacity changes. */
struct mmx_array {
    void *items;
    size_t count;
    size_t capacity;
    size_t item_size;
};

struct mmx_array_options {
    const char *name; /* an array without one has no line in the report */
    size_t item_size; /* 0 for 1 */
    size_t capacity;
};

struct mmx_array_stats {
    size_t objects;
    size_t used_bytes;
    size_t held_bytes;
};

MMX_API struct mmx_array *mmx_array_create(const struct mmx_array_options *options);
MMX_API void mmx_array_destroy(struct mmx_array *array);
MMX_API struct mmx_array_stats mmx_array_stats(const struct mmx_array *array);

/* Whatever fails leaves the array as it was. */

MMX_API bool mmx_array_reserve(struct mmx_array *array, size_t capacity);
/* New items are zero. */
MMX_API bool mmx_array_resize(struct mmx_array *array, size_t count);
/* `items` may be some of the array's own, or be NULL for zeros. */
MMX_API bool mmx_array_insert(struct mmx_array *array, size_t index, const void *items,
                              size_t count);
MMX_API bool mmx_array_append(struct mmx_array *array, const void *items, size_t count);
MMX_API bool mmx_array_remove(struct mmx_array *array, size_t index, size_t count);
MMX_API void mmx_array_clear(struct mmx_array *array);
/* Gives up the spare capacity. */
MMX_API void mmx_array_trim(struct mmx_array *array);

MMX_API bool mmx_array_push_slow(struct mmx_array *array, size_t item_size);
MMX_API void *mmx_array_at_slow(const struct mmx_array *array);

/* NULL if there is no such item. A destroyed array's count is negative under the debug strategy. */
static inline void *mmx_array_at(const struct mmx_array *array, size_t index) {
    if (MMX_UNLIKELY_(index >= array->count || (ptrdiff_t)array->count < 0))
        return mmx_array_at_slow(array);
    return (char *)array->items + index * array->item_size;
}

/* Removes the last item, which stays readable until the array next changes. NULL if it is empty. */
static inline void *mmx_array_pop(struct mmx_array *array) {
    void *item = mmx_array_at(array, array->count - 1);
    if (item) array->count--;
    return item;
}

/* Appends the initialiser that follows the type. False if there is no memory. */
#define MMX_ARRAY_PUSH(array, type, ...)                                                           \
    __extension__({                                                                                \
        __typeof__(type) mmx_item_ = __VA_ARGS__;                                                  \
        struct mmx_array *mmx_array_ = (array);                                                    \
        size_t mmx_count_ = mmx_array_->count;                                                     \
        bool mmx_fits_ = MMX_LIKELY_(mmx_count_ < mmx_array_->capacity &&                          \
                                     mmx_array_->item_size == sizeof mmx_item_) ||                 \
                         mmx_array_push_slow(mmx_array_, sizeof mmx_item_);                        \
        if (mmx_fits_) {                                                                           \
            ((__typeof__(type) *)mmx_array_->items)[mmx_count_] = mmx_item_;                       \
            mmx_array_->count = mmx_count_ + 1;                                                    \
        }                                                                                          \
        mmx_fits_;                                                                                 \
    })

#endif
