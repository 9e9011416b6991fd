#include "report/profile/sampler.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/stack/unwind.h"
#include "report/exact/ledger.h"
#include "report/profile/chance.h"
#include "report/profile/sites.h"
#include "report/storage.h"
#include "space/large.h"
#include "strategy/walk.h"

struct mmx_sample {
    struct mmx_entry entry; /* its key is the block */
    struct mmx_site *site;
    struct mmx_site_totals weight;
};

MMX_THREAD_LOCAL ptrdiff_t mmx_bytes_to_sample;
uint8_t *mmx_sample_filter;

static MMX_THREAD_LOCAL uint64_t random_state; /* 0 until the thread's first call */
static MMX_THREAD_LOCAL bool is_taking;

static struct mmx_lock lock; /* guards the next two, and all sites */
static struct mmx_table samples;
static struct mmx_entry *spare_samples;

bool mmx_sampler_start(void) {
    return (mmx_sample_filter = mmx_storage_reserve(MMX_FILTER_BYTES));
}

void mmx_sampler_restart(void) {
    random_state = 0;
    mmx_bytes_to_sample = 0;
}

void mmx_sampler_each_lock(mmx_lock_action *action) {
    if (mmx_settings.profile_bytes) action(&lock);
}

static void enter(void) {
    mmx_enter_allocator();
    mmx_lock(&lock);
}

static void leave(void) {
    mmx_unlock(&lock);
    mmx_leave_allocator();
}

static void count_in_filter(uint64_t block, int change) {
    uint8_t *count = mmx_filter_count_of((void *)block);
    if (*count != UINT8_MAX) mmx_bump(*count, change);
}

static void drop(struct mmx_sample *sample) {
    mmx_site_totals_add(&sample->site->live, &sample->weight, (size_t)-1);
    sample->entry.next = spare_samples;
    spare_samples = &sample->entry;
}

static void attach(struct mmx_sample *sample) {
    mmx_table_insert(&samples, &sample->entry, mmx_storage_allocate)
        ? count_in_filter(sample->entry.key, 1)
        : drop(sample);
}

static struct mmx_sample *detach(const void *block) {
    struct mmx_sample *sample = mmx_table_remove(&samples, (uintptr_t)block);
    if (sample) count_in_filter(sample->entry.key, -1);
    return sample;
}

struct mmx_sample *mmx_sampler_detach(const void *block) {
    enter();
    struct mmx_sample *sample = detach(block);
    leave();
    return sample;
}

void mmx_sampler_drop(struct mmx_sample *sample) {
    enter();
    drop(sample);
    leave();
}

void mmx_sampler_attach(struct mmx_sample *sample) {
    enter();
    attach(sample);
    leave();
}

void mmx_sampler_forget(const void *block) {
    struct mmx_sample *sample = mmx_sampler_detach(block);
    if (sample) mmx_sampler_drop(sample);
}

const struct mmx_stack *mmx_sampler_stack_of(const void *block) {
    const struct mmx_sample *sample = mmx_table_find(&samples, (uintptr_t)block);
    return sample ? sample->site->stack : NULL;
}

/* Dividing by a block's chance of being picked makes the sums right on average. */
static struct mmx_site_totals weight_of(size_t size, size_t usable) {
    size_t distance = mmx_settings.profile_bytes;
    double blocks = distance == 1 ? 1 : 1 / mmx_chance_within((double)size / (double)distance);
    return (struct mmx_site_totals){1, size, (size_t)(blocks * MMX_BLOCK_FRACTIONS + 0.5),
                                    (size_t)(blocks * (double)size + 0.5),
                                    (size_t)(blocks * (double)(usable - size) + 0.5)};
}

static struct mmx_sample *new_sample(void) {
    struct mmx_entry *spare = spare_samples;
    if (!spare) return mmx_storage_allocate(sizeof(struct mmx_sample));
    spare_samples = spare->next;
    return (struct mmx_sample *)spare;
}

static MMX_NOINLINE void record(const void *block, size_t size) {
    uintptr_t addresses[MMX_STACK_DEPTH_MAX];
    size_t depth = mmx_unwind(addresses, MMX_COUNT(addresses));
    struct mmx_shape shape;
    if (!mmx_shape_of(block, "malloc", &shape))
        shape = (struct mmx_shape){.size = mmx_large_usable(size), .class = MMX_NOT_A_SLOT};
    bool is_slot = shape.class != MMX_NOT_A_SLOT;
    size_t block_bytes = is_slot ? shape.size : mmx_bin_floor(mmx_ledger_bin_of(shape.size) + 1);

    enter();
    struct mmx_site *site = mmx_site_for(addresses, depth, block_bytes, is_slot);
    struct mmx_sample *sample = site ? new_sample() : NULL;
    if (sample) {
        *sample = (struct mmx_sample){{.key = (uintptr_t)block}, site, weight_of(size, shape.size)};
        mmx_site_totals_add(&site->live, &sample->weight, 1);
        mmx_site_totals_add(&site->ever, &sample->weight, 1);
        attach(sample);
    }
    leave();
}

/* Exponential distances have no memory, so no pattern of sizes can fall in step with them. */
static ptrdiff_t next_distance(void) {
    if (mmx_settings.profile_bytes == 1) return 0;
    random_state += 0x9e3779b97f4a7c15;
    double distance = mmx_exponential(mmx_scramble(random_state));
    return (ptrdiff_t)(distance * (double)mmx_settings.profile_bytes) + 1;
}

void mmx_sampler_take(const void *block, size_t size) {
    if (!random_state) {
        random_state = mmx_scramble(mmx_clock_ms() << 24 ^ mmx_process_thread_id());
        mmx_bytes_to_sample += next_distance();
        if (mmx_bytes_to_sample > 0) return;
    }
    /* An older unwinder calls dl_iterate_phdr, which another preload may have made allocate. */
    if (!is_taking) {
        is_taking = true;
        record(block, size);
        is_taking = false;
    }
    mmx_bytes_to_sample = next_distance();
}
