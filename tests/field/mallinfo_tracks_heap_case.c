/* Users saw their memory gauges read zero, because mallinfo still described glibc's unused heap.
 * Bytes in use (uordblks + hblkhd) from mallinfo and mallinfo2 must rise by 60-96 MiB
 * for 64 MiB of blocks, and fall back to within 8 MiB once these are freed. */
#include "field/case.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static long in_use(int modern) {
    if (modern) {
        struct mallinfo2 m = mallinfo2();
        return m.uordblks + m.hblkhd;
    }
    struct mallinfo m = mallinfo();
    return (long)m.uordblks + m.hblkhd;
}

int main(void) {
    long rise[2], left[2];
    int ok = 1;
    for (int v = 0; v < 2; v++) {
        long base = in_use(v);
        void *small = make_chain(32 * MIB, 64, 4 * KIB);
        void *large = make_chain(32 * MIB, 1000 * KIB, 1000 * KIB);
        rise[v] = (in_use(v) - base) / MIB;
        free_chain(small);
        free_chain(large);
        left[v] = (in_use(v) - base) / MIB;
        ok &= rise[v] >= 60 && rise[v] <= 96 && labs(left[v]) <= 8;
    }
    return verdict(ok, "for 64 MiB, mallinfo shows %ld MiB then %ld; mallinfo2 %ld then %ld",
                   rise[0], left[0], rise[1], left[1]);
}
