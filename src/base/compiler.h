/* compiler.h - short names for the compiler extensions that we use. */
#ifndef MMX_COMPILER_H
#define MMX_COMPILER_H

#define MMX_EXPORT __attribute__((visibility("default")))
/* On declarations of shared variables: saves the hot paths a load from the GOT. */
#define MMX_HIDDEN __attribute__((visibility("hidden")))
#define MMX_INLINE static inline __attribute__((always_inline))
#define MMX_NOINLINE __attribute__((noinline))
#define MMX_COLD __attribute__((noinline, cold))
/* The priority of a constructor that precedes, or a destructor that follows, the program's own. */
#define MMX_OUTERMOST 101
/* The default TLS model goes through __tls_get_addr, which can call malloc. */
#define MMX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread

#define mmx_likely(condition) __builtin_expect(!!(condition), 1)
#define mmx_unlikely(condition) __builtin_expect(!!(condition), 0)
#define MMX_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Relaxed accesses, for fields that have one writer at a time and readers that take no lock. */
#define mmx_peek(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define mmx_poke(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)
#define mmx_bump(field, amount) mmx_poke(field, (field) + (amount))

#define MMX_KIB ((size_t)1024)
#define MMX_MIB (1024 * MMX_KIB)
#define MMX_GIB (1024 * MMX_MIB)

#endif
