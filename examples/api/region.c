/* Each request works in a region that starts on the stack, and frees nothing by hand. */
#include <mmx.h>
#include <stdio.h>

/* Stands for code that knows only malloc. */
static int *squares(int count) {
    int *numbers = malloc((size_t)count * sizeof *numbers);
    for (int i = 0; numbers && i < count; i++) numbers[i] = i * i;
    return numbers;
}

static bool serve(struct mmx_region *region, int count) {
    MMX_SCOPED_MARK(region);

    struct mmx_region *before = mmx_region_route(region);
    int *numbers = squares(count);
    mmx_region_route(before);
    if (!numbers) return false;

    char *reply = mmx_region_printf(region, "%d squares, up to %d", count, numbers[count - 1]);
    return reply && puts(reply) >= 0;
}

int main(void) {
    char buffer[4096];
    struct mmx_region *region = mmx_region_create(
        &(struct mmx_region_options){.name = "request", .buffer = buffer, .size = sizeof buffer});
    if (!region) return 1;
    bool served = serve(region, 10) && serve(region, 10000); /* the second spills to the heap */
    mmx_region_destroy(region);
    return served ? 0 : 1;
}
