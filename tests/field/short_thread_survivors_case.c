/* A thread per request, each leaving a few blocks behind: later threads must fill the gaps around
 * those survivors. The peak may be twice the surviving bytes plus 12 MiB. */
#include "field/case.h"

enum { THREADS = 2000 };
static const long sizes[] = {24, 100, 500, 1500};
static char *kept[THREADS][COUNT(sizes)];

static void *request(void *arg) {
    void *scratch[COUNT(sizes)];
    for (long i = 0; i < COUNT(sizes); i++) {
        scratch[i] = make_chain((8 + (long)arg * 13 % 57) * KIB, sizes[i], sizes[i]);
        kept[(long)arg][i] = memset(grab(sizes[i]), 0x5a, sizes[i]);
    }
    for (long i = 0; i < COUNT(sizes); i++) free_chain(scratch[i]);
    return NULL;
}

int main(void) {
    long base = rss_bytes(), live = 0;
    for (long t = 0; t < THREADS; t++) pthread_join(start_thread(request, t), NULL);
    long peak = peak_rss_bytes() - base;
    for (long t = 0; t < THREADS; t++)
        for (long i = 0; i < COUNT(sizes); i++) {
            if (!all_equal(kept[t][i], 0x5a, sizes[i])) FAIL("a surviving block lost its contents");
            free(kept[t][i]);
            live += sizes[i];
        }
    long limit = 2 * live + 12 * MIB;
    return verdict(peak <= limit, "peak %ld MiB for %ld MiB of survivors (limit %ld)", peak / MIB,
                   live / MIB, limit / MIB);
}
