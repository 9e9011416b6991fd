/* count_atomics.h - given to the compiler with -include, it makes libmmx's unchanged sources report
 * each atomic read-modify-write to sharing.c. */
#ifndef BENCH_COUNT_ATOMICS_H
#define BENCH_COUNT_ATOMICS_H

__attribute__((weak, visibility("default"))) void count_atomic(const volatile void *word,
                                                               int takes_lock);

/* An acquiring operation in base/lock.* is an attempt to take a lock. */
#define COUNTED(word, order)                                                                       \
    ({                                                                                             \
        __auto_type counted_word = (word);                                                         \
        if (count_atomic)                                                                          \
            count_atomic(counted_word,                                                             \
                         (order) == __ATOMIC_ACQUIRE && __builtin_strstr(__FILE__, "base/lock.")); \
        counted_word;                                                                              \
    })

#define __atomic_compare_exchange_n(word, old, new, weak, order, failure_order)                    \
    __atomic_compare_exchange_n(COUNTED(word, order), old, new, weak, order, failure_order)
#define __atomic_test_and_set(word, order) __atomic_test_and_set(COUNTED(word, order), order)
#define __atomic_exchange_n(word, value, order)                                                    \
    __atomic_exchange_n(COUNTED(word, order), value, order)
#define __atomic_fetch_add(word, value, order)                                                     \
    __atomic_fetch_add(COUNTED(word, order), value, order)
#define __atomic_fetch_sub(word, value, order)                                                     \
    __atomic_fetch_sub(COUNTED(word, order), value, order)
#define __atomic_fetch_and(word, value, order)                                                     \
    __atomic_fetch_and(COUNTED(word, order), value, order)
#define __atomic_fetch_or(word, value, order) __atomic_fetch_or(COUNTED(word, order), value, order)
#define __atomic_fetch_xor(word, value, order)                                                     \
    __atomic_fetch_xor(COUNTED(word, order), value, order)
#define __atomic_add_fetch(word, value, order)                                                     \
    __atomic_add_fetch(COUNTED(word, order), value, order)
#define __atomic_sub_fetch(word, value, order)                                                     \
    __atomic_sub_fetch(COUNTED(word, order), value, order)
#define __atomic_and_fetch(word, value, order)                                                     \
    __atomic_and_fetch(COUNTED(word, order), value, order)
#define __atomic_or_fetch(word, value, order) __atomic_or_fetch(COUNTED(word, order), value, order)
#define __atomic_xor_fetch(word, value, order)                                                     \
    __atomic_xor_fetch(COUNTED(word, order), value, order)

#endif
