#include "field/case.h"
#include <time.h>

void *sink(void *block) {
    void *volatile hidden = block;
    return hidden;
}

size_t opaque(size_t value) {
    volatile size_t hidden = value;
    return hidden;
}

long pick(long low, long high) {
    static __thread uint64_t state;
    state = state * 6364136223846793005U + 1;
    return low + (long)((state >> 33) % (uint64_t)(high - low + 1));
}

char *need(void *block) {
    if (!block) FAIL("an ordinary allocation returned NULL");
    return block;
}

char *touch(char *block, long size) {
    volatile char *bytes = block;
    for (long at = 0; at < size; at += 4 * KIB) bytes[at] = 1;
    bytes[size - 1] = 1;
    return block;
}

char *grab(long size) {
    return touch(need(malloc(size)), size);
}

bool all_equal(const void *block, int byte, size_t size) {
    const unsigned char *bytes = block;
    return size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void *make_chain(long total, long low, long high) {
    void *head = NULL, **tail = &head;
    while (total > 0) {
        long size = pick(low, high);
        *tail = grab(size);
        tail = *tail;
        total -= size;
    }
    *tail = NULL;
    return head;
}

void free_chain(void *chain) {
    while (chain) {
        void *next = *(void **)chain;
        free(chain);
        chain = next;
    }
}

void settle(void) {
    struct timespec left = {1, 500000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
    for (int i = 0; i < 2; i++) free_chain(make_chain(2 * MIB, 16, KIB));
}
