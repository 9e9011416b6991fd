/* Two things are remembered: the rule for each return address, and the words of the stack that
 * recent walks depended on. While those are unchanged a walk would end the same, and unlike a walk,
 * comparing them never waits for one load to find the next. */
#include "base/stack/capture.h"
#include "base/private_memory.h"
#include "base/stack/frame_rule.h"
#include "base/stack/unwind.h"
#include <dlfcn.h>

static MMX_NOINLINE const struct mmx_stack *capture_fully(mmx_supplier *supply) {
    uintptr_t addresses[MMX_CAPTURE_DEPTH];
    return mmx_stack_store(addresses, mmx_unwind(addresses, MMX_CAPTURE_DEPTH), supply);
}

#if defined(__x86_64__) && defined(DLFO_EH_SEGMENT_TYPE) /* there is a _dl_find_object */

#define READS_FRAMES __attribute__((no_sanitize("address", "thread")))

enum { SET_BITS = 13, RULE_BITS = 2 + MMX_FRAME_SLOT_BITS + MMX_FRAME_WORDS_BITS };
enum { OBJECT_SETS = 256, OBJECT_WAYS = 4 };
/* A frame has a return address and perhaps a frame pointer, and some frames are our own. */
enum { WALK_SETS = 512, WALK_WAYS = 4, WALK_WORDS = 2 * (MMX_CAPTURE_DEPTH + 8) };
#define MAX_FRAME_BYTES (64 * MMX_MIB)

struct walk {
    const struct mmx_stack *stack; /* NULL if it is not to be repeated */
    size_t era, count;
    struct word {
        const uintptr_t *at;
        uintptr_t value;
    } words[WALK_WORDS]; /* each is where those before it say, so reading them in order is safe */
};

struct walks {
    struct mmx_lock lock; /* only ever tried, so a fork may leave it held */
    size_t latest;
    struct walk ways[WALK_WAYS];
};

static struct memory {
    /* A word holds a rule, and above it the bits of its address that did not choose the set. So
     * threads share the words with no lock, and an empty one says that a null address is the last.
     */
    uint64_t rules[1 << SET_BITS][2];
    /* The loader's records of the files that the rules came from. It frees one once its file is
     * unmapped, and before another can be loaded. That starts a new era. */
    const void *objects[OBJECT_SETS][OBJECT_WAYS];
    size_t era;
    struct walks walks[WALK_SETS]; /* by the stack pointer that they started from */
} * memory;

void mmx_capture_start(void) {
    memory = mmx_private_memory(sizeof *memory);
}

static const void **set_of_object(const void *object) {
    return memory->objects[mmx_scramble((uintptr_t)object) % OBJECT_SETS];
}

static bool watch_object(const void *object) {
    const void **set = set_of_object(object);
    for (size_t way = 0; way < OBJECT_WAYS; way++) {
        const void *found = NULL;
        if (__atomic_compare_exchange_n(&set[way], &found, object, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == object)
            return true;
    }
    return false;
}

static MMX_COLD void forget_rules(void) {
    for (size_t set = 0; set < MMX_COUNT(memory->rules); set++)
        for (size_t way = 0; way < 2; way++) mmx_poke(memory->rules[set][way], 0);
    __atomic_fetch_add(&memory->era, 1, __ATOMIC_RELAXED);
}

void mmx_capture_note_free(const void *block) {
    if (!memory) return;
    const void **set = set_of_object(block);
    for (size_t way = 0; way < OBJECT_WAYS; way++) {
        if (mmx_likely(mmx_peek(set[way]) != block)) continue;
        mmx_poke(set[way], NULL);
        forget_rules();
    }
}

static MMX_NOINLINE uint64_t learn_rule(uintptr_t address, uint64_t set[2], bool *is_lasting) {
    struct dl_find_object object;
    if (_dl_find_object((void *)(address - 1), &object)) return MMX_FRAME_LAST;
    struct mmx_frame_rule rule = mmx_frame_rule_at(address);
    uint64_t word = address >> SET_BITS << MMX_FRAME_WORDS_BITS | rule.size_words;
    word = (word << MMX_FRAME_SLOT_BITS | rule.fp_slot) << 2 | rule.kind;
    if (word >> RULE_BITS == address >> SET_BITS && watch_object(object.dlfo_link_map)) {
        mmx_poke(set[1], mmx_peek(set[0]));
        mmx_poke(set[0], word);
    } else {
        *is_lasting = false;
    }
    return word;
}

MMX_INLINE struct mmx_frame_rule rule_at(uintptr_t address, bool *is_lasting) {
    uint64_t *set = memory->rules[address % (1 << SET_BITS)];
    uint64_t word = mmx_peek(set[0]);
    if (mmx_unlikely(word >> RULE_BITS != address >> SET_BITS)) word = mmx_peek(set[1]);
    if (mmx_unlikely(word >> RULE_BITS != address >> SET_BITS))
        word = learn_rule(address, set, is_lasting);
    return (struct mmx_frame_rule){
        word % 4, (word >> (2 + MMX_FRAME_SLOT_BITS)) % (1 << MMX_FRAME_WORDS_BITS),
        (word >> 2) % (1 << MMX_FRAME_SLOT_BITS)};
}

READS_FRAMES static uintptr_t read_word(struct walk *walk, const uintptr_t *at) {
    if (walk->count < WALK_WORDS) walk->words[walk->count] = (struct word){at, *at};
    walk->count++;
    return *at;
}

/* `sp` is the stack pointer of a frame whose callee has saved the frame pointer. */
static MMX_NOINLINE const struct mmx_stack *walk_from(const uintptr_t *sp, struct walk *walk,
                                                      mmx_supplier *supply) {
    uintptr_t addresses[MMX_CAPTURE_DEPTH];
    size_t depth = 0;
    bool is_lasting = true;
    walk->stack = NULL;
    walk->era = mmx_peek(memory->era);
    walk->count = 0;
    for (const uintptr_t *saved_fp = sp - 2;;) {
        uintptr_t address = read_word(walk, sp - 1);
        if (mmx_is_programs_frame(address)) addresses[depth++] = address;
        if (depth == MMX_CAPTURE_DEPTH) break;
        struct mmx_frame_rule rule = rule_at(address, &is_lasting);
        if (rule.kind == MMX_FRAME_UNUSUAL) return capture_fully(supply);
        uintptr_t base = rule.kind == MMX_FRAME_FROM_FP ? read_word(walk, saved_fp) : (uintptr_t)sp;
        if (!rule.size_words || base - (uintptr_t)sp > MAX_FRAME_BYTES) break;
        sp = (const uintptr_t *)base + rule.size_words;
        if (rule.fp_slot) saved_fp = sp - rule.fp_slot;
    }
    const struct mmx_stack *stack = mmx_stack_store(addresses, depth, supply);
    if (is_lasting && walk->count <= WALK_WORDS) walk->stack = stack;
    return stack;
}

READS_FRAMES static bool would_repeat(const struct walk *walk, const uintptr_t *sp) {
    if (walk->words[0].at != sp - 1 || !walk->stack || walk->era != mmx_peek(memory->era))
        return false;
    for (const struct word *word = walk->words; word < walk->words + walk->count; word++)
        if (*word->at != word->value) return false;
    return true;
}

static const struct mmx_stack *recall_or_walk(struct walks *walks, const uintptr_t *sp,
                                              mmx_supplier *supply) {
    for (const struct walk *walk = walks->ways; walk < walks->ways + WALK_WAYS; walk++)
        if (would_repeat(walk, sp)) return walk->stack;
    return walk_from(sp, &walks->ways[++walks->latest % WALK_WAYS], supply);
}

static MMX_NOINLINE const struct mmx_stack *walk_once(const uintptr_t *sp, mmx_supplier *supply) {
    struct walk unkept;
    return walk_from(sp, &unkept, supply);
}

/* Asking for its frame's address makes this function save the frame pointer. The frame must then
 * stay, so the function may not leave by a jump. */
MMX_NOINLINE const struct mmx_stack *mmx_capture(mmx_supplier *supply) {
    if (!memory) return capture_fully(supply);
    const uintptr_t *sp = (uintptr_t *)__builtin_frame_address(0) + 2;
    struct walks *walks = &memory->walks[mmx_scramble((uintptr_t)sp) % WALK_SETS];
    /* A thread that forks would pass a lock that another holds. */
    bool is_ours = !mmx_holds_every_lock && mmx_try_lock(&walks->lock);
    const struct mmx_stack *stack =
        is_ours ? recall_or_walk(walks, sp, supply) : walk_once(sp, supply);
    if (is_ours) mmx_unlock(&walks->lock);
    __asm__ volatile("" : : : "memory");
    return stack;
}

#else

void mmx_capture_start(void) {}

void mmx_capture_note_free(const void *block) {
    (void)block;
}

const struct mmx_stack *mmx_capture(mmx_supplier *supply) {
    return capture_fully(supply);
}

#endif
