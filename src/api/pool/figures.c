#include "api/pool/figures.h"
#include "api/notice.h"
#include "api/pool/ready.h"
#include "base/bits.h"

enum { LISTED_MAX = 8 };

size_t mmx_pool_live_count(const struct mmx_whole_pool *pool) {
    if (mmx_pool_is_lock_free(pool)) return mmx_lock_free_live_count(&pool->lock_free);
    size_t out_count = mmx_peek(pool->depot.out_count);
    return out_count - mmx_min(mmx_ready_count(pool), out_count);
}

static struct mmx_holding holding_with(const struct mmx_whole_pool *pool, size_t count) {
    return (struct mmx_holding){mmx_peek(pool->depot.supply.held_bytes),
                                count * pool->depot.object_bytes, count};
}

struct mmx_holding mmx_pool_holding(const void *pool) {
    return holding_with(pool, mmx_pool_live_count(pool));
}

void mmx_pool_tell_account(struct mmx_whole_pool *pool) {
    size_t most = mmx_pool_is_lock_free(pool) && pool->depot.reuses
                      ? mmx_peek(pool->lock_free.used_count)
                      : pool->depot.most_out_count;
    mmx_account_set(pool->account, holding_with(pool, most));
}

MMX_COLD void mmx_pool_list_live(struct mmx_whole_pool *pool) {
    if (mmx_pool_is_lock_free(pool))
        mmx_lock_free_stop(&pool->lock_free, &pool->depot);
    else
        mmx_ready_drain_all(pool);
    void *objects[LISTED_MAX];
    size_t live = pool->depot.out_count;
    size_t listed = mmx_depot_list_out(&pool->depot, objects, LISTED_MAX);
    char buffer[2 * MMX_LINE_BYTES];
    struct mmx_text line = mmx_notice_about(buffer, sizeof buffer, "pool", pool->account);
    mmx_text_add(&line, "was destroyed with %zu live object%s of %zu bytes:", live,
                 live == 1 ? "" : "s", pool->size);
    for (size_t i = 0; i < listed; i++)
        mmx_text_add(&line, " 0x%zx", (size_t)(uintptr_t)objects[i]);
    mmx_text_add(&line, "%s\n", live > listed ? " ..." : "");
    mmx_notice_print(&line);
}
