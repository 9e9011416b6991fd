/* libmmx-cxx.so: C++'s operators new and delete, which tell libmmx who made each block. They are
 * written in C, under their mangled names, so that the library loads no C++ runtime into a process.
 *
 * A program that replaces any operator expects the others to call its own. Every call then goes on
 * to the C++ runtime's operator, unchecked. So does a request that fails, to be retried or thrown.
 */
#include "base/bits.h"
#include "entry/families.h"
#include <dlfcn.h>
#include <stdlib.h>

/* Name, whether it is for arrays, parameters, arguments, and then the size and the alignment. */
#define NEWS(X, name, is_array)                                                                    \
    X(name##m, is_array, (size_t size), (size), size, 0)                                           \
    X(name##mRKSt9nothrow_t, is_array, (size_t size, void *tag), (size, tag), size, 0)             \
    X(name##mSt11align_val_t, is_array, (size_t size, size_t align), (size, align), size, align)   \
    X(name##mSt11align_val_tRKSt9nothrow_t, is_array, (size_t size, size_t align, void *tag),      \
      (size, align, tag), size, align)
#define DELETES(X, name, is_array)                                                                 \
    X(name##Pv, is_array, (void *block), (block), MMX_ANY_SIZE, 0)                                 \
    X(name##Pvm, is_array, (void *block, size_t size), (block, size), size, 0)                     \
    X(name##PvRKSt9nothrow_t, is_array, (void *block, void *tag), (block, tag), MMX_ANY_SIZE, 0)   \
    X(name##PvSt11align_val_t, is_array, (void *block, size_t align), (block, align),              \
      MMX_ANY_SIZE, align)                                                                         \
    X(name##PvmSt11align_val_t, is_array, (void *block, size_t size, size_t align),                \
      (block, size, align), size, align)                                                           \
    X(name##PvSt11align_val_tRKSt9nothrow_t, is_array, (void *block, size_t align, void *tag),     \
      (block, align, tag), MMX_ANY_SIZE, align)
#define EACH_NEW(X) NEWS(X, _Znw, false) NEWS(X, _Zna, true)
#define EACH_DELETE(X) DELETES(X, _Zdl, false) DELETES(X, _Zda, true)

#define NAME(name, ...) #name,
static const char *const names[] = {EACH_NEW(NAME) EACH_DELETE(NAME)};

static const void *file_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* Decided at the first call, which may come before any constructor of ours. */
static bool has_every_operator(void) {
    static enum { UNKNOWN, EVERY, NOT_EVERY } known;
    if (mmx_unlikely(mmx_peek(known) == UNKNOWN)) {
        size_t ours = 0;
        for (size_t i = 0; i < MMX_COUNT(names); i++)
            ours += file_of(dlsym(RTLD_DEFAULT, names[i])) == file_of(names);
        mmx_poke(known, ours == MMX_COUNT(names) ? EVERY : NOT_EVERY);
    }
    return mmx_peek(known) == EVERY;
}

/* Asking the loader this early keeps threads from waiting for its lock inside new. */
__attribute__((constructor)) static void on_load(void) {
    has_every_operator();
}

/* The C++ runtime of a plugin is in that plugin's scope alone. */
static void *runtime_operator(void **found, const char *name, const void *caller) {
    void *function = mmx_peek(*found);
    if (function) return function;
    if ((function = dlsym(RTLD_NEXT, name))) return mmx_poke(*found, function), function;
    Dl_info info;
    void *plugin = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!plugin || !(function = dlsym(plugin, name))) abort();
    dlclose(plugin);
    return function;
}

#define RUNTIME(name)                                                                              \
    __extension__({                                                                                \
        static void *found;                                                                        \
        (__typeof__(name) *)runtime_operator(&found, #name, __builtin_return_address(0));          \
    })

MMX_INLINE void *allocate(size_t size, size_t align) {
    size = mmx_max(size, 1);
    return align ? aligned_alloc(align, size) : malloc(size);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define DEFINE_NEW(name, is_array, parameters, arguments, size, align)                             \
    MMX_EXPORT void *name parameters;                                                              \
    void *name parameters {                                                                        \
        if (!has_every_operator()) return RUNTIME(name) arguments;                                 \
        void *block = allocate(size, align);                                                       \
        if (!block) block = RUNTIME(name) arguments;                                               \
        mmx_note_new(block, is_array);                                                             \
        return block;                                                                              \
    }
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(name, is_array, parameters, arguments, size, align)                          \
    MMX_EXPORT void name parameters;                                                               \
    void name parameters {                                                                         \
        if (!has_every_operator()) return RUNTIME(name) arguments;                                 \
        mmx_note_delete(block, is_array, size, align);                                             \
        free(block);                                                                               \
    }
EACH_DELETE(DEFINE_DELETE)
// NOLINTEND(bugprone-macro-parentheses)
