#include "stress/lane.h"
#include "base/bits.h"
#include "base/compiler.h"
#include "stress/subject.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_THREAD_STEPS = 1 << 17, CHILD_STEPS = 500, MAX_TRADE = 256 };
/* The allocator takes a thread for resting after no less than 32 ms. */
enum { NAP_MS = 60 };

bool lanes_may_trim = true, lanes_must_stop;

/* Where lanes leave blocks for each other. There are many, so that passing through one orders few
 * other things and hides few races. Nobody waits for one, so a forked child can use them too. */
static struct market {
    bool is_busy;
    struct block blocks[MAX_TRADE];
} markets[64];

static pthread_key_t exit_key;

static void tally(struct lane *lane, enum tally what, size_t amount) {
    mmx_bump(lane->tallies[what], amount);
}

static size_t pick(struct lane *lane, size_t count) {
    return random_next(&lane->random) % count;
}

static size_t pick_size(struct lane *lane) {
    size_t rarity = pick(lane, 8192) + (lane->keeps_small ? 1024 : 0);
    if (rarity == 0) return random_size(&lane->random, 32 * 1024) * MMX_KIB + pick(lane, MMX_KIB);
    if (rarity < 64) return random_size(&lane->random, 1024) * MMX_KIB + pick(lane, MMX_KIB);
    if (rarity < 1024) return random_size(&lane->random, 512) * 64 + pick(lane, 64);
    return random_size(&lane->random, 1023) + pick(lane, 16) - 1;
}

static void make(struct lane *lane, struct block *block, size_t size) {
    *block = block_make(&lane->random, size);
    tally(lane, LIVE_BYTES, block->size);
    tally(lane, OPERATIONS, 1);
}

static void drop(struct lane *lane, struct block *block) {
    if (!block->start) return;
    tally(lane, LIVE_BYTES, -block->size);
    tally(lane, OPERATIONS, 1);
    block_free(&lane->random, block);
}

static void replace(struct lane *lane) {
    struct block *block = &lane->blocks[pick(lane, LANE_BLOCKS)];
    drop(lane, block);
    make(lane, block, pick_size(lane));
}

static void resize(struct lane *lane) {
    struct block *block = &lane->blocks[pick(lane, LANE_BLOCKS)];
    size_t before = block->size;
    if (!block->start) return;
    size_t size = pick(lane, 2) ? pick_size(lane) : before / 2 + pick(lane, before + 1);
    block_resize(&lane->random, block, size + 1);
    tally(lane, LIVE_BYTES, block->size - before);
    tally(lane, OPERATIONS, 1);
}

/* Many blocks of one size, made and freed a few times over, deepen a magazine and fill slabs. */
static void burst(struct lane *lane) {
    size_t size = pick_size(lane);
    size_t count = mmx_min(random_size(&lane->random, LANE_BLOCKS), MMX_MIB / (size + 1) + 1);
    struct block *blocks = &lane->blocks[pick(lane, LANE_BLOCKS - count + 1)];
    for (size_t rounds = 1 + pick(lane, 4); rounds--;) {
        for (size_t i = 0; i < count; i++) drop(lane, &blocks[i]);
        if (!rounds && pick(lane, 2)) return;
        for (size_t i = 0; i < count; i++) make(lane, &blocks[i], size);
    }
}

static void trade(struct lane *lane) {
    struct market *market = &markets[pick(lane, MMX_COUNT(markets))];
    size_t count = random_size(&lane->random, MAX_TRADE);
    struct block *blocks = &lane->blocks[pick(lane, LANE_BLOCKS - count + 1)];
    if (__atomic_exchange_n(&market->is_busy, true, __ATOMIC_ACQUIRE)) return;
    for (size_t i = 0; i < count; i++) {
        struct block theirs = market->blocks[i];
        market->blocks[i] = blocks[i];
        blocks[i] = theirs;
    }
    __atomic_store_n(&market->is_busy, false, __ATOMIC_RELEASE);
    tally(lane, TRADES, count);
}

static void nap(struct lane *lane) {
    if (lane->is_forked) return;
    usleep(NAP_MS * 1000);
    tally(lane, NAPS, 1);
}

static void trim(struct lane *lane) {
    if (!mmx_peek(lanes_may_trim)) return;
    subject_trim();
    tally(lane, TRIMS, 1);
}

/* The figure is approximate while others run; reading it must merely be safe. */
static void read_books(struct lane *lane) {
    (void)lane;
    subject_live_bytes();
}

static void step(struct lane *lane);
static void run_thread(struct lane *lane);

/* The child's new thread takes over a cache of one that the fork left behind. */
static void work_in_child(struct lane *lane) {
    lane->is_forked = true;
    for (size_t i = 0; i < CHILD_STEPS; i++) step(lane);
    /* Under qemu-user that hangs, with any malloc, if the parent was starting one at the fork. */
    if (!getenv("TEST_EMULATOR")) run_thread(lane);
    for (size_t i = 0; i < LANE_BLOCKS; i++) drop(lane, &lane->blocks[i]);
    subject_trim();
}

static void fork_child(struct lane *lane) {
    if (lane->is_forked) return;
    pid_t pid = fork();
    if (pid == 0) {
        work_in_child(lane);
        _exit(0);
    }
    int status = -1;
    if (pid < 0 || waitpid(pid, &status, 0) != pid || status != 0)
        stress_fail("a forked child ended with wait status %#x", status);
    tally(lane, FORKS, 1);
}

static void step(struct lane *lane) {
    static const struct {
        void (*act)(struct lane *);
        size_t one_in;
    } actions[] = {{fork_child, 50000}, {nap, 20000}, {trim, 5000}, {read_books, 20000},
                   {burst, 2000},       {trade, 100}, {resize, 8},  {replace, 1}};
    size_t i = 0;
    while (pick(lane, actions[i].one_in)) i++;
    actions[i].act(lane);
}

static bool is_done(const struct lane *lane) {
    return mmx_peek(lanes_must_stop) || lane->tallies[OPERATIONS] >= lane->operations_wanted;
}

/* Runs after the allocator's own destructor, whose key is older. */
static void work_while_exiting(void *lane) {
    for (int i = 0; i < 20; i++) replace(lane);
}

static void *work(void *argument) {
    struct lane *lane = argument;
    size_t steps = lane->is_forked ? CHILD_STEPS : random_size(&lane->random, MAX_THREAD_STEPS);
    lane->keeps_small = pick(lane, 2);
    if (pick(lane, 2)) pthread_setspecific(exit_key, lane);
    while (steps-- && !is_done(lane)) step(lane);
    return NULL;
}

static pthread_t start_thread(void *(*body)(void *), struct lane *lane) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, body, lane);
    if (error) stress_fail("pthread_create failed with error %d", error);
    return thread;
}

static void run_thread(struct lane *lane) {
    pthread_join(start_thread(work, lane), NULL);
    tally(lane, THREADS, 1);
}

static void *drive(void *lane) {
    while (!is_done(lane)) run_thread(lane);
    return NULL;
}

/* So that even the shortest run forks among busy threads. */
static void *fork_and_drive(void *lane) {
    burst(lane);
    nap(lane);
    fork_child(lane);
    return drive(lane);
}

void lane_start(struct lane *lane, size_t index, size_t operations) {
    if (index == 0) pthread_key_create(&exit_key, work_while_exiting);
    lane->random = random_start(index);
    lane->operations_wanted = operations;
    lane->driver = start_thread(index ? drive : fork_and_drive, lane);
}

void lanes_finish(struct lane *lanes, size_t count) {
    for (size_t i = 0; i < count; i++) pthread_join(lanes[i].driver, NULL);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < LANE_BLOCKS; j++) drop(&lanes[i], &lanes[i].blocks[j]);
    for (size_t i = 0; i < MMX_COUNT(markets); i++)
        for (size_t j = 0; j < MAX_TRADE; j++) drop(lanes, &markets[i].blocks[j]);
}
