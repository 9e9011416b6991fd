/* Users saw a few small long-lived blocks pin a large heap that was otherwise free.
 * One block in 128 survives, intact. After settle() RSS may be two pages per survivor
 * plus 48 MiB: most whole free pages between survivors must have been returned. */
#include "field/case.h"

enum { SIZE = 1000, ROOM = 4096 };
static char *kept[ROOM];

int main(void) {
    long base = rss_bytes(), n = 0;
    for (void *p = make_chain(256 * MIB, SIZE, SIZE), *next; p; p = next) {
        next = *(void **)p;
        if (pick(0, 127) == 0 && n < ROOM)
            kept[n++] = memset(p, 0x5a, SIZE);
        else
            free(p);
    }
    settle();
    long left = rss_bytes() - base, limit = n * 2 * page_bytes() + 48 * MIB;
    for (long i = 0; i < n; i++)
        if (!all_equal(kept[i], 0x5a, SIZE)) FAIL("a surviving block lost its contents");
    return verdict(left <= limit, "%ld KiB of survivors keep %ld MiB resident (limit %ld)",
                   n * SIZE / KIB, left / MIB, limit / MIB);
}
