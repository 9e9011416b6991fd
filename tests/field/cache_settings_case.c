/* MMX_CACHE_MAX and MMX_RELEASE_MS decide how much freed memory stays resident, in both directions.
 * Each trial frees a burst and allows 6 MiB of bookkeeping; malloc_trim overrides them all. */
#include "field/restart.h"
#include "field/workload.h"

static const struct trial {
    const char *setting, *second_setting;
    long burst_mib;
    bool settles;
    long least_mib, most_mib;
} trials[] = {
    {"MMX_CACHE_MAX=0", NULL, 48, false, 0, 6},
    {"MMX_CACHE_MAX=8M", NULL, 48, false, 0, 14},
    {"MMX_CACHE_MAX=8M", "MMX_RELEASE_MS=never", 48, false, 0, 14},
    {"MMX_CACHE_MAX=256M", "MMX_RELEASE_MS=600000", 144, false, 88, 192},
    {"MMX_RELEASE_MS=0", NULL, 48, false, 0, 6},
    {"MMX_RELEASE_MS=never", NULL, 36, true, 22, 64},
};

static int run(const struct trial *trial) {
    long base = rss_bytes();
    use_every_size(trial->burst_mib * MIB);
    if (trial->settles) settle();
    long kept = (rss_bytes() - base) / MIB;
    malloc_trim(0);
    long trimmed = (rss_bytes() - base) / MIB;
    return verdict(kept >= trial->least_mib && kept <= trial->most_mib && trimmed <= 6,
                   "%s: %ld MiB kept (%ld to %ld), %ld after malloc_trim (limit 6)", trial->setting,
                   kept, trial->least_mib, trial->most_mib, trimmed);
}

int main(int argc, char **argv) {
    if (argc > 1) return run(&trials[*argv[1] - '0']);
    for (long i = 0; i < COUNT(trials); i++) {
        char part[] = {(char)('0' + i), 0};
        check(restart(part, trials[i].setting, trials[i].second_setting) == 0, trials[i].setting);
    }
    return checks_verdict();
}
