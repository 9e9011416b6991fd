/* mallinfo.c - glibc's calls for asking about the heap, answered in glibc's terms: blocks with a
 * mapping of their own are counted apart from the "arena", which is all other blocks and gaps. */
#include "base/bits.h"
#include "base/text.h"
#include "space/large.h"
#include "strategy/totals.h"
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

#ifndef HAVE_MALLINFO2
struct mallinfo2 {
    size_t arena, hblks, hblkhd, uordblks, fordblks, keepcost;
};
#endif

#ifndef HAVE_MALLINFO
int mallopt(int parameter, int value);
void malloc_stats(void);
int malloc_info(int options, FILE *stream);
#endif

int __libc_mallopt(int parameter, int value);

static struct mallinfo2 read_info(void) {
    struct mmx_usage usage = mmx_usage_read();
    size_t in_arena = usage.live_bytes - mmx_min(usage.own_mapping_bytes, usage.live_bytes);
    return (struct mallinfo2){
        .arena = in_arena + usage.free_bytes,
        .hblks = usage.own_mappings,
        .hblkhd = usage.own_mapping_bytes,
        .uordblks = in_arena,
        .fordblks = usage.free_bytes,
        .keepcost = usage.cached_bytes,
    };
}

#ifdef HAVE_MALLINFO2
MMX_EXPORT struct mallinfo2 mallinfo2(void) {
    return read_info();
}
#endif

#ifdef HAVE_MALLINFO
struct mallinfo __libc_mallinfo(void);

/* Figures above 2 GiB wrap, as glibc's do, which keeps small differences right. */
static struct mallinfo read_narrow_info(void) {
    struct mallinfo2 info = read_info();
    return (struct mallinfo){
        .arena = (int)info.arena,
        .hblks = (int)info.hblks,
        .hblkhd = (int)info.hblkhd,
        .uordblks = (int)info.uordblks,
        .fordblks = (int)info.fordblks,
        .keepcost = (int)info.keepcost,
    };
}

MMX_EXPORT struct mallinfo mallinfo(void) {
    return read_narrow_info();
}

MMX_EXPORT struct mallinfo __libc_mallinfo(void) {
    return read_narrow_info();
}
#endif

/* The parameters tune glibc's internals. Programs stop if one is refused, so all are accepted. */
MMX_EXPORT int __libc_mallopt(int parameter, int value) {
    (void)parameter;
    (void)value;
    return 1;
}

MMX_EXPORT int mallopt(int parameter, int value) __attribute__((alias("__libc_mallopt")));

/* Not a cancellation point. */
static bool print(FILE *stream, const struct mmx_text *text) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    size_t written = fwrite(text->bytes, 1, text->length, stream);
    pthread_setcancelstate(cancel_state, &cancel_state);
    return written == text->length;
}

static void add_stat(struct mmx_text *text, const char *label, size_t number) {
    char buffer[24];
    struct mmx_text digits = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&digits, "%zu", number);
    mmx_text_add(text, "%-16s = %10s\n", label, digits.bytes);
}

MMX_EXPORT void malloc_stats(void) {
    struct mallinfo2 info = read_info();
    char buffer[384];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&text, "Arena 0:\n");
    add_stat(&text, "system bytes", info.arena);
    add_stat(&text, "in use bytes", info.uordblks);
    mmx_text_add(&text, "Total (incl. mmap):\n");
    add_stat(&text, "system bytes", info.arena + info.hblkhd);
    add_stat(&text, "in use bytes", info.uordblks + info.hblkhd);
    add_stat(&text, "max mmap regions", mmx_large_totals().most_mappings);
    add_stat(&text, "max mmap bytes", mmx_large_totals().most_mapping_bytes);
    print(stderr, &text);
}

/* Our one heap and the whole differ only in the mappings. */
static void add_totals(struct mmx_text *xml, const struct mallinfo2 *info, bool with_mappings,
                       size_t most_bytes) {
    mmx_text_add(xml,
                 "<total type=\"fast\" count=\"0\" size=\"0\"/>\n"
                 "<total type=\"rest\" count=\"0\" size=\"%zu\"/>\n",
                 info->fordblks);
    if (with_mappings)
        mmx_text_add(xml, "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n", info->hblks,
                     info->hblkhd);
    mmx_text_add(xml,
                 "<system type=\"current\" size=\"%zu\"/>\n"
                 "<system type=\"max\" size=\"%zu\"/>\n"
                 "<aspace type=\"total\" size=\"%zu\"/>\n"
                 "<aspace type=\"mprotect\" size=\"%zu\"/>\n",
                 info->arena, most_bytes, info->arena, info->arena);
}

MMX_EXPORT int malloc_info(int options, FILE *stream) {
    if (options != 0) return EINVAL; /* glibc returns it, whatever its manual says */
    struct mallinfo2 info = read_info();
    /* By this call, since no book has the arena's peak. Updates may be lost. */
    static size_t most_seen;
    size_t most_bytes = mmx_max(mmx_peek(most_seen), info.arena);
    mmx_poke(most_seen, most_bytes);

    char buffer[1024];
    struct mmx_text text = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&text, "<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n</sizes>\n");
    add_totals(&text, &info, false, most_bytes);
    mmx_text_add(&text, "</heap>\n");
    add_totals(&text, &info, true, most_bytes);
    mmx_text_add(&text, "</malloc>\n");
    return print(stream, &text) ? 0 : -1;
}
