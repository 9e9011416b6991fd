/* The moving heap against a shadow of its graph, under random mutation. MOVING_ROUNDS=N runs each
 * setup with N streams of random numbers. */
#include "strategy/harness/require.h"
#include "support/random.h"
#include "support/suite.h"
#include <errno.h>
#include <mmx.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define KIB ((size_t)1024)

static const struct setup {
    struct mmx_heap_options options;
    size_t steps;
    bool kernel_refuses; /* now and then */
    bool favours_large;
} setups[] = {
    {{0}, 150000, false, false},
    {{.young_bytes = 1, .growth_percent = 1}, 150000, false, false},
    {{.collect_every = 1}, 4000, false, false},
    {{.collect_every = 13}, 20000, false, false},
    {{.max_bytes = 700 * KIB}, 60000, false, false},
    {{0}, 100000, true, false},
    {{0}, 8000, false, true},
    {{.collect_every = 7}, 2000, false, true},
};
enum { SETUPS = sizeof setups / sizeof *setups, MAX_OBJECTS = 150001, MAX_EDGES = 8 << 20 };
enum { ROOTS = 300, LARGE_LENGTH = 4200 };

/* Every object starts with its number. Its other words are pointers, or else a pattern. */
enum kind { PAIR, WIDE, HUGE_RECORD, VECTOR, STRING, KINDS };
static const struct mmx_heap_layout layouts[KINDS] = {
    {32, (const size_t[]){24, 8}, 2, MMX_HEAP_BYTES, PAIR},
    {1100, (const size_t[]){16, 504, 512, 1088}, 4, MMX_HEAP_BYTES, WIDE},
    {40000, (const size_t[]){8, 39992}, 2, MMX_HEAP_BYTES, HUGE_RECORD},
    {24, (const size_t[]){16}, 1, MMX_HEAP_POINTERS, VECTOR},
    {8, NULL, 0, MMX_HEAP_BYTES, STRING},
};

/* What a field should hold: the object of that number or, for 0, the very value. */
struct edge {
    size_t number;
    void *value;
};

static struct shadow {
    enum kind kind;
    size_t length, visited_in;
    struct edge *edges;
    char *address; /* when it was last seen */
} shadows[MAX_OBJECTS];
static struct edge edges[MAX_EDGES], root_edges[ROOTS];
static size_t object_count, edge_count, visit_count;
static char *to_visit[MAX_OBJECTS];

static struct mmx_heap *heap;
static const struct mmx_heap_type *types[KINDS];
static struct mmx_heap_handle *roots[ROOTS];
static struct random chance;

static size_t below(size_t limit) {
    return random_between(&chance, 0, limit - 1);
}

static size_t number_of(const char *object) {
    return *(const size_t *)object;
}

static size_t size_of(const struct shadow *shadow) {
    return layouts[shadow->kind].size + shadow->length * (shadow->kind == VECTOR ? 8 : 1);
}

static size_t field_count(const struct shadow *shadow) {
    return layouts[shadow->kind].pointer_count + (shadow->kind == VECTOR ? shadow->length : 0);
}

static void **field_of(char *object, size_t index) {
    const struct mmx_heap_layout *layout = &layouts[shadows[number_of(object)].kind];
    return (void **)(object + (index < layout->pointer_count
                                   ? layout->pointers[index]
                                   : layout->size + 8 * (index - layout->pointer_count)));
}

/* Checking. */

static void check_edge(struct edge edge, char *value, size_t *waiting) {
    if (!edge.number) return require(value == edge.value);
    struct shadow *shadow = &shadows[edge.number];
    require(value && number_of(value) == edge.number);
    bool is_visited = shadow->visited_in == visit_count;
    if (is_visited || size_of(shadow) >= MMX_HEAP_LARGE_BYTES) require(value == shadow->address);
    if (is_visited) return;
    shadow->visited_in = visit_count;
    to_visit[(*waiting)++] = shadow->address = value;
}

/* Data that a collector would change if it took it for a pointer lies in each pair's third word. */
static void check_data(const char *object, const struct shadow *shadow) {
    require(mmx_heap_tag(object) == shadow->kind && mmx_heap_length(object) == shadow->length);
    if (shadow->kind == VECTOR) return;
    for (size_t i = layouts[shadow->kind].size; i < size_of(shadow); i++)
        require(object[i] == (char)(number_of(object) + i));
    if (shadow->kind == PAIR) require(((void **)object)[2] == shadow->edges[2].value);
}

static void check_graph(bool is_collected) {
    size_t waiting = 0, count = 0, small_bytes = 0, large_bytes = 0;
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    visit_count++;
    for (size_t i = 0; i < ROOTS; i++) check_edge(root_edges[i], roots[i]->object, &waiting);
    for (; waiting; count++) {
        char *object = to_visit[--waiting];
        const struct shadow *shadow = &shadows[number_of(object)];
        check_data(object, shadow);
        for (size_t i = 0; i < field_count(shadow); i++)
            check_edge(shadow->edges[i], *field_of(object, i), &waiting);
        size_t bytes = (size_of(shadow) + 15) / 8 * 8;
        if (bytes > MMX_HEAP_LARGE_BYTES) {
            large_bytes += size_of(shadow) + 8;
            continue;
        }
        small_bytes += bytes;
        if ((uintptr_t)object < lowest) lowest = (uintptr_t)object;
        if ((uintptr_t)object + bytes > highest) highest = (uintptr_t)object + bytes;
    }
    if (!is_collected) return;
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    require(stats.live_objects == count && stats.young_bytes == 0);
    require(stats.old_bytes == small_bytes && stats.large_bytes == large_bytes);
    require(!small_bytes || highest - lowest == small_bytes);
}

/* Mutating. */

/* Where a walk from a root ends, with the object's present address as the value. */
static struct edge any_edge(void) {
    size_t root = below(ROOTS);
    struct edge edge = {root_edges[root].number, roots[root]->object};
    for (size_t steps = below(12); steps && edge.number; steps--) {
        const struct shadow *shadow = &shadows[edge.number];
        size_t index = field_count(shadow) ? below(field_count(shadow)) : SIZE_MAX;
        if (index == SIZE_MAX || !shadow->edges[index].number) break;
        edge = (struct edge){shadow->edges[index].number, *field_of(edge.value, index)};
    }
    return edge;
}

static struct edge any_value(void) {
    static const uint64_t foreign;
    struct edge edge = any_edge();
    switch (below(40)) {
    case 0:
        return (struct edge){0, NULL};
    case 1: /* a tagged integer that lies among the objects */
        return (struct edge){0, (void *)((uintptr_t)edge.value | (1 + below(7)))};
    case 2:
        return (struct edge){0, (void *)&foreign};
    default:
        return edge;
    }
}

static void set_root(struct edge edge) {
    size_t root = below(ROOTS);
    mmx_heap_release(heap, roots[root]);
    roots[root] = mmx_heap_hold(heap, edge.value);
    root_edges[root] = edge;
}

/* Sometimes into many fields, over and over, which is more than the barrier will remember. */
static void store_somewhere(struct edge edge) {
    struct edge holder = any_edge();
    const struct shadow *shadow = &shadows[holder.number];
    if (!holder.number || !field_count(shadow) || !below(30)) return set_root(edge);
    for (size_t stores = below(3000) ? 1 : 200000; stores; stores--) {
        size_t index = below(field_count(shadow));
        mmx_heap_store(heap, field_of(holder.value, index), edge.value);
        shadow->edges[index] = edge;
    }
}

static struct shadow any_shape(const struct setup *setup) {
    size_t roll = below(setup->favours_large && !below(4) ? 5 : 1000);
    if (roll < 1) return (struct shadow){.kind = HUGE_RECORD};
    if (roll < 3) return (struct shadow){.kind = VECTOR, .length = LARGE_LENGTH - below(200)};
    if (roll < 5) return (struct shadow){.kind = STRING, .length = 32740 + below(30)};
    if (roll < 30) return (struct shadow){.kind = WIDE, .length = below(9)};
    if (roll < 250) return (struct shadow){.kind = STRING, .length = random_size(&chance, 600) - 1};
    if (roll < 500) return (struct shadow){.kind = VECTOR, .length = random_size(&chance, 90) - 1};
    return (struct shadow){.kind = PAIR, .length = below(2) * below(20)};
}

static void fill(char *object, struct shadow *shadow) {
    for (size_t i = 0; i < size_of(shadow); i++) require(!object[i]);
    *(size_t *)object = object_count;
    for (size_t i = layouts[shadow->kind].size; shadow->kind != VECTOR && i < size_of(shadow); i++)
        object[i] = (char)(object_count + i);
    if (shadow->kind == PAIR) ((void **)object)[2] = shadow->edges[2].value = any_edge().value;
    /* The newest object needs no barrier. */
    for (size_t stores = field_count(shadow) ? below(4) : 0; stores; stores--) {
        size_t index = below(field_count(shadow));
        shadow->edges[index] = any_value();
        *field_of(object, index) = shadow->edges[index].value;
    }
}

/* False if the heap is out of memory. */
static bool allocate(const struct setup *setup) {
    struct shadow shadow = any_shape(setup);
    errno = 0;
    shadow.address = mmx_heap_alloc_array(heap, types[shadow.kind], shadow.length);
    require(errno == (shadow.address ? 0 : ENOMEM));
    if (!shadow.address) return false;
    shadow.edges = &edges[edge_count];
    edge_count += field_count(&shadow) + 1;
    require(edge_count <= MAX_EDGES);
    shadows[++object_count] = shadow;
    fill(shadow.address, &shadows[object_count]);
    if (below(5)) store_somewhere((struct edge){object_count, shadow.address});
    return true;
}

static void let_kernel_refuse(bool refuses) {
    struct rlimit limit;
    require(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = refuses ? 0 : limit.rlim_max;
    require(setrlimit(RLIMIT_AS, &limit) == 0);
}

static void take_step(const struct setup *setup) {
    size_t roll = below(setup->steps);
    if (roll < 4) {
        mmx_heap_collect(heap);
        check_graph(true);
    } else if (roll < 12) {
        mmx_heap_collect_young(heap);
    } else if (roll < 40) {
        check_graph(false);
    } else if (roll < 70 && setup->kernel_refuses) {
        let_kernel_refuse(below(3));
    } else if (!below(4)) {
        store_somewhere(any_value());
    } else if (!allocate(setup)) {
        require(setup->options.max_bytes || setup->kernel_refuses || getenv("MMX_LIMIT"));
        check_graph(true);
        for (size_t i = 0; i < 5 * (size_t)ROOTS; i++) set_root((struct edge){0});
    }
}

START_TEST(the_heap_matches_its_shadow) {
    const struct setup *setup = &setups[_i % SETUPS];
    chance = random_start((uint64_t)_i);
    require((heap = mmx_heap_create(&setup->options)));
    for (size_t i = 0; i < KINDS; i++) require((types[i] = mmx_heap_define(heap, &layouts[i])));
    for (size_t i = 0; i < ROOTS; i++) require((roots[i] = mmx_heap_hold(heap, NULL)));
    for (size_t step = 0; step < setup->steps; step++) {
        take_step(setup);
        if (setup->options.max_bytes)
            require(mmx_heap_stats(heap).held_bytes <= setup->options.max_bytes);
    }
    let_kernel_refuse(false);
    mmx_heap_collect(heap);
    check_graph(true);
    struct mmx_heap_stats stats = mmx_heap_stats(heap);
    ck_assert_uint_ge(stats.full.count, 3);
    ck_assert_uint_gt(stats.allocated_bytes, stats.live_bytes);
    mmx_heap_destroy(heap);
}
END_TEST

Suite *test_suite(void) {
    const char *rounds = getenv("MOVING_ROUNDS");
    TCase *tests = tcase_create("shadow");
    tcase_add_loop_test(tests, the_heap_matches_its_shadow, 0,
                        SETUPS * (rounds ? (int)strtol(rounds, NULL, 10) : 1));
    Suite *suite = suite_create("moving heap's shadow");
    suite_add_tcase(suite, tests);
    return suite;
}
