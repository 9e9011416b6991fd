/* strategies.h - every value of MMX_STRATEGY. The names, the dispatch, the manual page and the
 * tests that run over all strategies are made from these rows:
 *
 *     ROW(suffix of its constant, its struct mmx_strategy, "name",
 *         "help" "...")
 *
 * The first is the default. man/make_page.awk needs each string of the help to start a line. */
#ifndef MMX_STRATEGIES_H
#define MMX_STRATEGIES_H

/* clang-format off */
#define MMX_STRATEGIES(ROW)                                                                        \
    ROW(SEGREGATED, mmx_segregated, "segregated",                                                  \
        "Serves requests up to MMX_SMALL_MAX from size classes, and fits larger ones exactly "     \
        "unless their size is in constant reuse. The fastest, and the only one that gives each "   \
        "thread a heap.")                                                                          \
    ROW(FIRST_FIT, mmx_fit_strategy, "first-fit",                                                  \
        "Takes the lowest hole that fits. Like the next four, it gives each block a header, "      \
        "merges free neighbours at once, and uses fresh space only when no hole fits.")            \
    ROW(NEXT_FIT, mmx_fit_strategy, "next-fit",                                                    \
        "Takes the first hole that fits, from where the last search ended.")                       \
    ROW(BEST_FIT, mmx_fit_strategy, "best-fit",                                                    \
        "Takes the smallest hole that fits.")                                                      \
    ROW(WORST_FIT, mmx_fit_strategy, "worst-fit",                                                  \
        "Takes the largest hole.")                                                                 \
    ROW(NEAREST_FIT, mmx_fit_strategy, "nearest-fit",                                              \
        "Takes the hole that fits and is closest to the block last allocated.")                    \
    ROW(BITMAP, mmx_bitmap_strategy, "bitmap",                                                     \
        "Takes the lowest hole that fits, and keeps a bitmap in place of headers.")                \
    ROW(BUMP, mmx_bitmap_strategy, "bump",                                                         \
        "Advances a pointer and never fills a hole, so it suits only short runs.")                 \
    ROW(GC, mmx_gc_strategy, "gc",                                                                 \
        "Frees the blocks that nothing points to, so that a program that leaks stays within "      \
        "bounded memory. free still works. Read COLLECTION first.")                                \
    ROW(DEBUG, mmx_debug_strategy, "debug",                                                        \
        "Finds overflows, writes after free and bad frees, prints the stacks that explain them, "  \
        "and aborts. See MMX_GUARD and MMX_QUARANTINE. With libmmx-cxx.so preloaded too, it "      \
        "finds mismatches of new, new[] and malloc.")
/* clang-format on */

#define MMX_STRATEGY_CONSTANT(suffix, ...) MMX_STRATEGY_##suffix,
enum mmx_strategy_name { MMX_STRATEGIES(MMX_STRATEGY_CONSTANT) MMX_STRATEGY_COUNT };

#define MMX_STRATEGY_WORD(suffix, functions, name, help) name " "
#define MMX_STRATEGY_NAMES MMX_STRATEGIES(MMX_STRATEGY_WORD) /* a vocabulary: see spelling.h */
#define MMX_STRATEGY_ITEM(suffix, functions, name, help) " " name
#define MMX_STRATEGY_LIST MMX_STRATEGIES(MMX_STRATEGY_ITEM) /* to follow a word in a message */

#endif
