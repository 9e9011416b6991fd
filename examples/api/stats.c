/* Looks at the heap from inside the program, and gives back what a phase has freed. */
#include <mmx.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    struct mmx_array *scratch = mmx_array_create(&(struct mmx_array_options){.name = "scratch"});
    if (!scratch || !mmx_array_resize(scratch, 4 << 20)) return 1;

    struct mmx_stats heap = mmx_stats_read();
    printf("%zu bytes are live, of %zu held\n", heap.live_bytes, heap.held_bytes);

    char *report = mmx_stats_snapshot(MMX_STATS_AS_TEXT);
    if (!report) return 1;
    fputs(report, stdout);
    free(report);

    mmx_array_destroy(scratch);
    printf("%zu bytes went back to the kernel\n", mmx_stats_trim());
    return 0;
}
