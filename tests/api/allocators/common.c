#include "api/allocators/common.h"
#include <signal.h>

void give_up(const char *file, int line, const char *condition) {
    mmx_region_route(NULL);
    ck_abort_msg("%s:%d: expected %s", file, line, condition);
    abort();
}

bool is_default_strategy(void) {
    return !getenv("MMX_STRATEGY");
}

bool is_debug_strategy(void) {
    const char *strategy = getenv("MMX_STRATEGY");
    return strategy && strcmp(strategy, "debug") == 0;
}

size_t steps(size_t usual) {
    const char *factor = getenv("TEST_STEPS_FACTOR");
    return usual / (is_default_strategy() ? 1 : 10) * (factor ? strtoul(factor, NULL, 10) : 1);
}

struct block filled(void *start, size_t size) {
    static _Thread_local unsigned char byte;
    expect(start);
    byte++;
    return (struct block){memset(start, byte, size), size, (char)byte};
}

bool is_intact(struct block block) {
    return !block.size || (*block.start == block.byte &&
                           memcmp(block.start, block.start + 1, block.size - 1) == 0);
}

static void *lend(void *context, size_t size) {
    struct lender *lender = context;
    lender->calls++;
    if (size > lender->budget_bytes - lender->out_bytes) return NULL;
    lender->out_bytes += size;
    max_align_t *header = aligned_alloc(16, sizeof *header + size);
    expect(header);
    memcpy(header, &size, sizeof size);
    return header + 1;
}

static void take_back(void *context, void *block, size_t size) {
    struct lender *lender = context;
    max_align_t *header = (max_align_t *)block - 1;
    expect(memcmp(header, &size, sizeof size) == 0);
    lender->out_bytes -= size;
    free(header);
}

struct mmx_backing backing_of(struct lender *lender) {
    return (struct mmx_backing){lend, take_back, lender};
}

struct mmx_stats_account account_named(const char *family, const char *name) {
    struct mmx_stats_account accounts[8];
    size_t count = mmx_stats_accounts(accounts, COUNT(accounts));
    for (size_t i = 0; i < count && i < COUNT(accounts); i++)
        if (strcmp(accounts[i].family, family) == 0 && strcmp(accounts[i].name, name) == 0)
            return accounts[i];
    give_up(__FILE__, __LINE__, name);
}

size_t heap_live_bytes(void) {
    return mmx_stats_read().live_bytes;
}

void expect_abort(void (*body)(void *), void *argument, const char *text) {
    struct child child = child_run(body, argument);
    ck_assert_msg(child_killed_by(&child, SIGABRT) && strstr(child.stderr_text, text),
                  "expected \"%s\", but got status %d and: %.500s", text, child.status,
                  child.stderr_text);
}
