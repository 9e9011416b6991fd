/* Seeded random operations against the model, under each row of harness/setups.c. */
#include "base/os.h"
#include "base/settings.h"
#include "strategy/harness/heap.h"
#include "strategy/harness/kernel.h"
#include "strategy/harness/model.h"
#include "strategy/harness/setups.h"
#include "strategy/harness/workers.h"
#include "support/random.h"
#include "support/suite.h"

enum { ROUNDS = 3, PHASE_OPERATIONS = 3000, CHECKS_PER_PHASE = 3 };

/* How often each kind of operation comes, in the order of enum operation_kind. */
static const unsigned mixes[][OPERATION_KINDS] = {
    {700, 150, 100, 20, 20, 0, 0, 0, 1},      /* the heap grows */
    {200, 100, 80, 80, 150, 150, 240, 1, 3},  /* it churns */
    {10, 10, 0, 0, 0, 30, 950, 1, 3},         /* most of it goes, leaving scattered survivors */
    {300, 300, 50, 50, 100, 100, 100, 1, 10}, /* the holes are reused */
};

struct phase {
    struct random *random;
    const unsigned *mix;
    size_t slots;     /* few make blocks come straight back from a magazine */
    size_t favourite; /* a size common enough to fill slabs and overflow magazines */
};

static size_t any_size(struct random *random) {
    size_t rarity = random_between(random, 0, 1999);
    if (rarity == 0) return random_between(random, 8 * MMX_MIB, 80 * MMX_MIB);
    if (rarity < 10) return random_between(random, 256 * MMX_KIB, 3 * MMX_MIB);
    if (rarity < 40) return random_between(random, 0, 300 * MMX_KIB);
    if (rarity < 100) /* limits lie at powers of two, give or take a header */
        return ((size_t)1 << random_between(random, 5, 18)) + random_between(random, 0, 34) - 17;
    return random_size(random, rarity < 700 ? 32 * MMX_KIB : 2 * MMX_KIB) - 1;
}

static size_t any_alignment(struct random *random) {
    return (size_t)1 << random_between(random, 0, random_between(random, 0, 49) ? 13 : 27);
}

static enum operation_kind any_kind(struct random *random, const unsigned *mix) {
    size_t total = 0, kind = 0;
    for (size_t i = 0; i < OPERATION_KINDS; i++) total += mix[i];
    for (size_t pick = random_between(random, 1, total); pick > mix[kind]; kind++)
        pick -= mix[kind];
    return kind;
}

static void run_phase(void *argument) {
    struct phase *phase = argument;
    struct random *random = phase->random;
    for (size_t i = 1; i <= PHASE_OPERATIONS; i++) {
        struct operation operation = {.kind = any_kind(random, phase->mix)};
        operation.slot = i % phase->slots;
        operation.size = random_next(random) % 2 ? phase->favourite : any_size(random);
        operation.align = any_alignment(random);
        if (operation.kind == OPERATION_WAIT) operation.size = random_size(random, 2000);
        model_apply(operation);
        if (i % (PHASE_OPERATIONS / CHECKS_PER_PHASE) == 0) model_check();
    }
}

/* Phases move between threads, so blocks are freed far from home and caches lie asleep. */
static void run_round(struct random *random, size_t slots) {
    for (size_t i = 0; i < MMX_COUNT(mixes); i++) {
        struct phase phase = {random, mixes[i], slots, random_size(random, 4 * MMX_KIB)};
        size_t worker = random_between(random, 0, WORKERS - 1);
        worker_run(worker, run_phase, &phase);
        if (random_next(random) % 4 == 0) worker_stop(worker);
    }
}

START_TEST(agrees_with_the_model) {
    setup_start(_i);
    ck_assert_uint_ge(mmx_page_bytes(), kernel.page_bytes);
    struct random random = random_start(_i);
    for (size_t round = 0; round < ROUNDS; round++)
        run_round(&random, round % 2 ? 40 : PHASE_OPERATIONS);
    model_clear();

    ck_assert_int_eq(model_refusals > 0, mmx_settings.limit_bytes != MMX_NEVER);
}
END_TEST

START_TEST(blocks_made_before_start_up_stay_usable) {
    struct random random = random_start(_i);
    run_phase(&(struct phase){&random, mixes[0], PHASE_OPERATIONS, 48});
    heap_start(with_strategy(_i, "MMX_SMALL_MAX=32K"));
    run_phase(&(struct phase){&random, mixes[1], PHASE_OPERATIONS, 48});
    model_clear();
    ck_assert_uint_eq(model_refusals, 0);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("model");
    tcase_add_loop_test(tests, agrees_with_the_model, 0, (int)setup_count);
    tcase_add_loop_test(tests, blocks_made_before_start_up_stay_usable, 0, MMX_STRATEGY_COUNT);
    Suite *suite = suite_create("model");
    suite_add_tcase(suite, tests);
    return suite;
}
