#include "base/world/mappings.h"
#include "base/bits.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/os.h"
#include "base/process.h"
#include "base/spelling.h"
#include "base/syscall.h"
#include <sys/sysinfo.h>

/* Of an entry of /proc/self/pagemap: see proc(5). */
#define IS_PRESENT ((uint64_t)1 << 63)
#define IS_SWAPPED ((uint64_t)1 << 62)
#define IS_OF_FILE ((uint64_t)1 << 61)
enum { PAGES_AT_ONCE = 8192 };

/* Not on the stack, which may be tiny. */
struct buffers {
    char maps[16 * MMX_KIB];
    uint64_t entries[PAGES_AT_ONCE];
};
static struct mmx_pile buffers;

bool mmx_mappings_prepare(void) {
    return mmx_pile_reserve(&buffers, sizeof(struct buffers));
}

static const char *after_field(const char *at) {
    while (*at && *at != ' ') at++;
    while (*at == ' ') at++;
    return at;
}

static enum mmx_mapping_kind kind_of(const char *name, bool is_shared) {
    bool is_zeros = mmx_after_prefix(name, "/dev/zero");
    if (is_shared &&
        (is_zeros || mmx_after_prefix(name, "/dev/shm/") || mmx_after_prefix(name, "/SYSV") ||
         mmx_after_prefix(name, "/memfd:") || mmx_after_prefix(name, "[anon_shmem:")))
        return MMX_MAPPED_SHARED_MEMORY;
    if (mmx_after_prefix(name, "[stack]")) return MMX_MAPPED_MAIN_STACK;
    if (!*name || is_zeros || mmx_after_prefix(name, "[heap]") || mmx_after_prefix(name, "[anon:"))
        return MMX_MAPPED_ANONYMOUS;
    bool is_file =
        *name == '/' && (!mmx_after_prefix(name, "/dev/") || mmx_after_prefix(name, "/dev/shm/") ||
                         mmx_after_prefix(name, "/dev/hugepages"));
    if (!is_file) return MMX_MAPPED_DEVICE;
    return is_shared ? MMX_MAPPED_OPAQUE : MMX_MAPPED_COPY;
}

/* "start-end rwxp offset device inode name" */
static struct mmx_mapping read_mapping(const char *at) {
    struct mmx_mapping mapping;
    mapping.extent.start = (char *)mmx_read_hex(&at);
    mapping.extent.end = (char *)mmx_read_hex(&at);
    mapping.is_readable = at[0] == 'r';
    mapping.is_writable = at[1] == 'w';
    mapping.is_executable = at[2] == 'x';
    mapping.kind = kind_of(after_field(after_field(after_field(after_field(at)))), at[3] == 's');
    return mapping;
}

static bool is_nothing_swapped(void) {
    struct sysinfo system = {0};
    return mmx_syscall(SYS_sysinfo, &system) == 0 && system.freeswap == system.totalswap;
}

/* mincore takes a swapped page for a hole, and systemd's usual filter kills for calling it. */
static bool can_find_holes(void) {
    return !mmx_process_may_be_sandboxed() && is_nothing_swapped();
}

bool mmx_mappings_each(void (*visit)(const struct mmx_mapping *mapping, void *context),
                       void *context) {
    int maps = mmx_file_open_to_read("/proc/thread-self/maps");
    if (maps < 0) return false;
    struct buffers *room = buffers.items;
    char *text = room->maps;
    size_t length = 0, lines = 0;
    bool has_asked = false, finds_holes = false;
    long got;
    while ((got = mmx_syscall(SYS_read, (long)maps, text + length, sizeof room->maps - length)) >
           0) {
        char *line = text, *end = text + length + got;
        for (char *at = line; at < end; at++) {
            if (*at != '\n') continue;
            *at = '\0';
            struct mmx_mapping mapping = read_mapping(line);
            if (mapping.kind == MMX_MAPPED_SHARED_MEMORY) {
                if (!has_asked) finds_holes = can_find_holes();
                has_asked = true;
                if (!finds_holes) mapping.kind = MMX_MAPPED_OPAQUE;
            }
            visit(&mapping, context);
            line = at + 1;
            lines++;
        }
        for (length = 0; line < end;) text[length++] = *line++;
    }
    mmx_file_close(maps);
    return got == 0 && lines && !length;
}

struct mmx_page_reader mmx_page_reader_open(void) {
    return (struct mmx_page_reader){.pagemap = mmx_file_open_to_read("/proc/thread-self/pagemap")};
}

void mmx_page_reader_close(const struct mmx_page_reader *reader) {
    if (reader->pagemap >= 0) mmx_file_close(reader->pagemap);
}

/* Shared pages outlive our page tables. Widens mincore's bytes in place, from the end. */
static bool read_shared_entries(uint64_t *entries, char *start, size_t count) {
    const unsigned char *is_resident = (unsigned char *)entries;
    if (mmx_syscall(SYS_mincore, start, count << mmx_page_shift, entries) < 0) return false;
    while (count--) entries[count] = is_resident[count] & 1 ? IS_SWAPPED : 0;
    return is_nothing_swapped();
}

/* A page that nothing is known about counts as swapped. */
static void read_entries(const struct mmx_page_reader *reader, uint64_t *entries, char *start,
                         size_t count, enum mmx_mapping_kind kind) {
    size_t bytes = count * sizeof *entries;
    bool is_known = kind == MMX_MAPPED_SHARED_MEMORY
                        ? read_shared_entries(entries, start, count)
                        : kind != MMX_MAPPED_OPAQUE &&
                              mmx_syscall(SYS_pread64, (long)reader->pagemap, entries, bytes,
                                          ((uintptr_t)start >> mmx_page_shift) * sizeof *entries) ==
                                  (long)bytes;
    while (!is_known && count--) entries[count] = IS_SWAPPED;
}

/* Guard regions look swapped too, and a page past the end of its file would raise SIGBUS. */
static bool is_written(const struct mmx_page_reader *reader, char *page, uint64_t entry) {
    if (!(entry & (IS_PRESENT | IS_SWAPPED)) || entry & IS_OF_FILE) return false;
    return (entry & IS_PRESENT && !reader->distrusts_access) || mmx_os_is_readable(page);
}

void mmx_pages_each_written(const struct mmx_page_reader *reader, struct mmx_extent extent,
                            enum mmx_mapping_kind kind, mmx_extent_visitor *visit, void *context) {
    uint64_t *entries = ((struct buffers *)buffers.items)->entries;
    char *start = extent.start; /* of the stretch */
    for (char *page = mmx_align_down(start, mmx_page_bytes()); page < extent.end;) {
        size_t left = (size_t)(mmx_align_up(extent.end, mmx_page_bytes()) - page);
        size_t count = mmx_min(left >> mmx_page_shift, PAGES_AT_ONCE);
        read_entries(reader, entries, page, count, kind);
        for (size_t i = 0; i < count; i++, page += mmx_page_bytes()) {
            if (is_written(reader, page, entries[i])) continue;
            if (start < page) visit((struct mmx_extent){start, page}, context);
            start = page + mmx_page_bytes();
        }
    }
    if (start < extent.end) visit((struct mmx_extent){start, extent.end}, context);
}
