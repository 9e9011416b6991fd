/* khugepaged refills a released page if its huge page holds anything else and is in a range that
 * may have huge pages. That takes it minutes, so this looks for the cause: after a trim, no
 * released page may lie beside a resident one in a range that is advised, or eligible, to be huge.
 */
#include "field/workload.h"
#include <sys/mman.h>

enum { TOTAL = 192 * MIB };
static char *once_resident[TOTAL / (64 * KIB)];
static long noted;
static struct range { char *start, *end; } huge_ranges[4096];
static long huge_range_count;

static void note_and_thin_out(void *blocks, long block_bytes, long one_in) {
    long skipped = 0;
    for (void *at = blocks; at && noted < COUNT(once_resident); at = *(void **)at)
        if ((skipped += block_bytes) >= 128 * KIB) {
            once_resident[noted++] = at;
            skipped = 0;
        }
    sink(thin_out(blocks, one_in));
}

static void read_huge_ranges(FILE *smaps) {
    struct range range = {0};
    bool eligible = false;
    for (char line[512]; fgets(line, sizeof line, smaps);) {
        void *start, *end;
        if (sscanf(line, "%p-%p", &start, &end) == 2) range = (struct range){start, end};
        if (strstr(line, "THPeligible:")) eligible = strchr(line, '1') != NULL;
        if (strstr(line, "VmFlags:") && (eligible || strstr(line, " hg")) &&
            huge_range_count < COUNT(huge_ranges))
            huge_ranges[huge_range_count++] = range;
    }
}

static bool could_be_refilled(char *address) {
    static unsigned char resident[64 * KIB / 8];
    long pages = page_bytes() / 8, huge_bytes = pages * page_bytes();
    char *frame = address - (uintptr_t)address % huge_bytes;
    for (struct range *range = huge_ranges; range < huge_ranges + huge_range_count; range++)
        if (frame >= range->start && frame + huge_bytes <= range->end) {
            require(mincore(frame, huge_bytes, resident) == 0, "mincore");
            return !resident[(address - frame) / page_bytes()] && !all_equal(resident, 0, pages);
        }
    return false;
}

int main(void) {
    FILE *smaps = fopen("/proc/self/smaps", "r");
    require(smaps != NULL, "/proc/self/smaps");
    long base = rss_bytes(), at_risk = 0;
    void *small = make_chain(TOTAL / 3, 1000, 1000), *medium = make_chain(TOTAL / 3, 20000, 20000);
    note_and_thin_out(make_chain(TOTAL / 3, 600 * KIB, 600 * KIB), 600 * KIB, 8);
    note_and_thin_out(medium, 20000, 64);
    note_and_thin_out(small, 1000, 512);
    malloc_trim(0);
    long left = rss_bytes() - base;
    read_huge_ranges(smaps);
    fclose(smaps);
    for (long i = 0; i < noted; i++) at_risk += could_be_refilled(once_resident[i]);
    return verdict(at_risk == 0 && left <= TOTAL / 4,
                   "%ld of %ld sampled pages could be refilled; %ld MiB resident (limit 48)",
                   at_risk, noted, left / MIB);
}
