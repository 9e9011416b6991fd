#include "base/stack/sort.h"

static void sift_down(struct mmx_keyed *heap, size_t count, size_t at, struct mmx_keyed item) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= item.key) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

void mmx_sort(struct mmx_keyed *items, size_t count) {
    for (size_t at = count / 2; at--;) sift_down(items, count, at, items[at]);
    while (count-- > 1) {
        struct mmx_keyed last = items[count];
        items[count] = items[0];
        sift_down(items, count, 0, last);
    }
}

size_t mmx_search(const struct mmx_keyed *items, size_t count, uint64_t key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (items[middle].key < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
