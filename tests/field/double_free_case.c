/* Users saw a double free, which glibc stops on the spot, go unnoticed until one block was handed
 * out twice. The second free must abort, also with another free in between.
 * For the large block a fault counts too: that is how glibc ends there. */
#include "field/case.h"

static const struct {
    const char *name;
    long size;
    bool interleaved;
} trials[] = {
    {"small", 40, false},        {"small, interleaved", 40, true},    {"medium", 3000, false},
    {"60 KiB", 60 * KIB, false}, {"medium, interleaved", 3000, true}, {"large", 4 * MIB, false},
};

static int child(long i) {
    char *block[5]; /* live neighbours keep the two victims apart */
    for (int k = 0; k < COUNT(block); k++) block[k] = grab(trials[i].size);
    void *again = sink(block[1]);
    free(block[1]);
    if (trials[i].interleaved) free(block[3]);
    free(again);
    return 0;
}

int main(void) {
    for (long i = 0; i < COUNT(trials); i++) {
        int status = in_child(child, i);
        check(killed_by(status, SIGABRT) || (trials[i].size >= MIB && killed_by(status, SIGSEGV)),
              trials[i].name);
    }
    return checks_verdict();
}
