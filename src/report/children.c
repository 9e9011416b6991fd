#include "report/children.h"
#include "base/compiler.h"
#include "base/environment.h"
#include "base/process.h"
#include "base/shared_memory.h"
#include "base/spelling.h"
#include "report/role.h"
#include <string.h>
#include <unistd.h>

#define NUMBER_PREFIX "_MMX_CHILDREN="

enum { TRIES = 1000 };

struct table {
    char first[MMX_ROLE_MARK_BYTES]; /* whose table this is */
    bool is_locked;                  /* only ever tried, since its holder may have been killed */
    struct mmx_children children;
    char file[1024];        /* that they all replace, or empty */
    size_t file_heap_bytes; /* of the report in it; any process, and updates may be lost */
    size_t file_pid;        /* likewise */
};
_Static_assert(sizeof(struct table) <= MMX_SHARED_BYTES, "the table must fit");

static struct table *table;
static char my_program[NAME_MAX + 1]; /* a copy, since servers overwrite their arguments */

static void copy_string(char *to, size_t capacity, const char *from) {
    struct mmx_text text = mmx_text_in(to, capacity);
    mmx_text_add(&text, "%s", from);
}

void mmx_children_start(const char *program, const char *file) {
    static char entry[sizeof NUMBER_PREFIX + 20];
    size_t number;
    table = mmx_shared_memory_create(&number);
    if (!table) return;
    copy_string(table->first, sizeof table->first, mmx_role_mark_of_first());
    copy_string(table->file, sizeof table->file, file ? file : "");
    copy_string(my_program, sizeof my_program, program);
    struct mmx_text text = mmx_text_in(entry, sizeof entry);
    mmx_text_add(&text, NUMBER_PREFIX "%zu", number);
    mmx_environment_put(NUMBER_PREFIX, entry);
}

bool mmx_children_join(const char *program) {
    const char *digits = mmx_environment_find(environ, NUMBER_PREFIX);
    struct mmx_quantity number;
    if (!digits || !mmx_quantity_split(mmx_span_of(digits), &number)) return false;
    struct table *found = mmx_shared_memory_attach(number.whole);
    if (!found) return false;
    if (!mmx_after_prefix(found->first, mmx_role_mark_of_first())) {
        mmx_shared_memory_detach(found);
        return false;
    }
    table = found;
    copy_string(my_program, sizeof my_program, program);
    __atomic_fetch_add(&table->children.programs, 1, __ATOMIC_RELAXED);
    return true;
}

void mmx_children_publish(size_t heap_bytes) {
    if (!table) return;
    struct mmx_children *children = &table->children;
    for (int i = 0; i < TRIES && heap_bytes > mmx_peek(children->largest_bytes); i++) {
        if (__atomic_exchange_n(&table->is_locked, true, __ATOMIC_ACQUIRE)) continue;
        if (heap_bytes > children->largest_bytes) {
            copy_string(children->largest_program, sizeof children->largest_program, my_program);
            mmx_poke(children->largest_bytes, heap_bytes);
        }
        __atomic_store_n(&table->is_locked, false, __ATOMIC_RELEASE);
    }
}

bool mmx_children_claim_file(const char *file, size_t heap_bytes, bool is_ending) {
    if (!table || strcmp(table->file, file) != 0) return true;
    /* A live report can have seen the heap a little above the peak that is kept. */
    size_t pid = mmx_process_id();
    if (is_ending && pid != mmx_peek(table->file_pid) &&
        heap_bytes < mmx_peek(table->file_heap_bytes))
        return false;
    mmx_poke(table->file_pid, pid);
    mmx_poke(table->file_heap_bytes, heap_bytes);
    return true;
}

void mmx_children_read(struct mmx_children *children) {
    *children = table ? table->children : (struct mmx_children){0};
    children->largest_program[NAME_MAX] = '\0';
}
