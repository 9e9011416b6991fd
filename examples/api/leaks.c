/* Checks a piece of code for leaks, as a unit test might. */
#include <mmx.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 100 };

static char *volatile title;

static void retitle(int number) {
    title = malloc(32); /* the bug: it forgets to free the old one */
    if (title) snprintf(title, 32, "draft %d", number);
}

int main(void) {
    struct mmx_leaks_summary before, after;
    bool is_scanned = mmx_leaks_find(&before);
    for (int i = 0; i < ROUNDS; i++) retitle(i);
    if (!is_scanned || !mmx_leaks_find(&after)) {
        perror("mmx_leaks_find");
        return 1;
    }
    size_t lost = after.lost_blocks - before.lost_blocks;
    printf("%d calls lost %zu blocks\n", ROUNDS, lost);
    mmx_leaks_report(); /* with MMX_PROFILE=all, this names retitle */
    return lost ? 0 : 1;
}
