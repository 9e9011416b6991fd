/* Keeps a list in the file runs.store, and adds an entry to it on each run. */
#include <errno.h>
#include <mmx.h>
#include <stdio.h>

struct entry {
    uint64_t older; /* a link */
    uint64_t number;
};

static const char path[] = "runs.store";
static const struct mmx_store_options options = {.name = "runs", .tag = 1};

int main(void) {
    enum mmx_store_refusal refusal;
    struct mmx_store *store = mmx_store_open(path, &options, &refusal);
    if (!store && errno == ENOENT) store = mmx_store_create(&options);
    if (!store) {
        fprintf(stderr, "%s: %s\n", path, mmx_store_explain(refusal));
        return 1;
    }

    /* Allocating may move the store, so pointers are taken afterwards. */
    uint64_t link = mmx_store_alloc(store, sizeof(struct entry)), older = mmx_store_root(store);
    struct entry *entry = mmx_store_at(store, link, sizeof *entry);
    const struct entry *last = mmx_store_at(store, older, sizeof *last);
    if (!entry) return 1;
    *entry = (struct entry){older, last ? last->number + 1 : 1};
    printf("run %llu\n", (unsigned long long)entry->number);

    bool saved = mmx_store_set_root(store, link) && mmx_store_save(store, path);
    if (!saved) perror(path);
    mmx_store_destroy(store);
    return !saved;
}
