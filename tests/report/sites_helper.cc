// sites_helper - allocates known amounts from known functions. Built without frame pointers.
//
//   hold_small     40,000,000 bytes live at the peak and at exit, in blocks of 100
//   hold_large     40,000,000 bytes live at the peak only, in turns with hold_small
//   grow           10,000,000 bytes, by realloc, live at the peak only
//   churn          far more than any of them, but never more than a block at once
//   Index::insert  200,000 nodes of 40 bytes, through operator new, live at the peak only
#include <cstdlib>
#include <cstring>
#include <set>

// The empty statement keeps each call from becoming a jump, which would leave no frame.
#define SITE __attribute__((noinline))
template <typename T> static inline __attribute__((always_inline)) T *kept(T *block) {
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

extern "C" {
SITE void *hold_small() {
    return kept(memset(kept(malloc(100)), 1, 100));
}

SITE void *hold_large() {
    return kept(memset(kept(calloc(1, 100000)), 1, 100000));
}

SITE void *grow(void *block, size_t size) {
    return kept(memset(kept(realloc(block, size)), 1, size));
}

SITE void churn() {
    free(kept(malloc(700)));
    kept<void>(nullptr);
}
}

class Index {
    std::set<long> keys;

  public:
    SITE __attribute__((flatten)) void insert(long key) {
        keys.insert(key);
    }
};

int main() {
    static void *large[400];
    void *grown = nullptr;
    for (size_t size = 100000; size <= 10000000; size += 100000) grown = grow(grown, size);
    Index index;
    for (long key = 0; key < 200000; key++) index.insert(key);
    for (void *&block : large) {
        block = hold_large();
        for (int i = 0; i < 1000; i++) {
            churn();
            hold_small();
        }
    }
    for (void *block : large) free(block);
    free(grown);
}
