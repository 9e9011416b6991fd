/* deepbind.c - keeps plugins that are opened with RTLD_DEEPBIND on the process's one heap.
 *
 * Such a plugin looks in its own dependencies first, so it finds glibc's malloc and free, and yet
 * it trades blocks with its host and with libc itself, which use ours. Before the first one loads,
 * we point libc's dynamic symbols for these functions at the ones that everybody else uses.
 * A process that never passes the flag is left alone. */
#include "base/compiler.h"
#include "base/elf.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#if defined(__GLIBC__) && !defined(MMX_STATIC) && (defined(__x86_64__) || defined(__aarch64__))

static const char *const names[] = {"malloc",
                                    "free",
                                    "calloc",
                                    "realloc",
                                    "reallocarray",
                                    "memalign",
                                    "aligned_alloc",
                                    "posix_memalign",
                                    "valloc",
                                    "pvalloc",
                                    "malloc_usable_size",
                                    "free_sized",
                                    "free_aligned_sized",
                                    "cfree",
                                    "mallopt",
                                    "malloc_trim",
                                    "mallinfo",
                                    "mallinfo2",
                                    "malloc_info",
                                    "malloc_stats",
                                    "__libc_malloc",
                                    "__libc_free",
                                    "__libc_calloc",
                                    "__libc_realloc",
                                    "__libc_memalign",
                                    "__libc_valloc",
                                    "__libc_pvalloc",
                                    "__libc_mallinfo",
                                    "__libc_mallopt"};

struct redirection {
    const void *libc;
    void *targets[MMX_COUNT(names)];
};

/* The argument that pthread_once cannot pass. */
static MMX_THREAD_LOCAL const struct redirection *prepared;

/* If the kernel refuses, the plugin loads as it would under any other allocator. */
static void apply_prepared(void) {
    mmx_elf_redirect(prepared->libc, names, prepared->targets, MMX_COUNT(names));
}

/* Asks the loader first, outside pthread_once: a thread that waits there may be inside a
 * constructor, holding the loader's lock. */
static void redirect_libc(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Dl_info libc;
    if (!dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc)) return;

    struct redirection redirection = {.libc = libc.dli_fbase};
    /* Not simply our own: the program, or an earlier preload, may stand in front of them. */
    for (size_t i = 0; i < MMX_COUNT(names); i++)
        redirection.targets[i] = dlsym(RTLD_DEFAULT, names[i]);
    prepared = &redirection;
    pthread_once(&once, apply_prepared);
    prepared = NULL;
}

/* Returns the dlopen to go on to. Whatever dlsym does to dlerror, that call overwrites it. */
MMX_HIDDEN void *mmx_deepbind_prepare(int flags);
__attribute__((used)) void *mmx_deepbind_prepare(int flags) {
    int saved_errno = errno;
    if (flags & RTLD_DEEPBIND) redirect_libc();
    void *next = dlsym(RTLD_NEXT, "dlopen");
    errno = saved_errno;
    return next;
}

/* glibc takes the search path, $ORIGIN and the namespace from dlopen's return address, so we must
 * leave by a jump. Only assembly can promise that with every compiler and every option. */
// clang-format off
#ifdef __x86_64__
#define PREPARE_AND_JUMP                                                                           \
    "endbr64\n"                                                                                    \
    "sub $24, %rsp\n"                                                                              \
    ".cfi_adjust_cfa_offset 24\n"                                                                  \
    "mov %rdi, (%rsp)\n"                                                                           \
    "mov %rsi, 8(%rsp)\n"                                                                          \
    "mov %esi, %edi\n"                                                                             \
    "call mmx_deepbind_prepare\n"                                                                  \
    "mov (%rsp), %rdi\n"                                                                           \
    "mov 8(%rsp), %rsi\n"                                                                          \
    "add $24, %rsp\n"                                                                              \
    ".cfi_adjust_cfa_offset -24\n"                                                                 \
    "jmp *%rax\n"
#else
#define PREPARE_AND_JUMP                                                                           \
    "hint 34\n" /* bti c, for any assembler */                                                     \
    "stp x29, x30, [sp, -32]!\n"                                                                   \
    ".cfi_adjust_cfa_offset 32\n"                                                                  \
    ".cfi_offset x29, -32\n"                                                                       \
    ".cfi_offset x30, -24\n"                                                                       \
    "mov x29, sp\n"                                                                                \
    "stp x0, x1, [sp, 16]\n"                                                                       \
    "mov w0, w1\n"                                                                                 \
    "bl mmx_deepbind_prepare\n"                                                                    \
    "mov x16, x0\n" /* a jump through x16 may land on bti c */                                     \
    "ldp x0, x1, [sp, 16]\n"                                                                       \
    "ldp x29, x30, [sp], 32\n"                                                                     \
    ".cfi_adjust_cfa_offset -32\n"                                                                 \
    ".cfi_restore x29\n"                                                                           \
    ".cfi_restore x30\n"                                                                           \
    "br x16\n"
#endif

__asm__(".pushsection .text\n"
        ".p2align 4\n"
        ".globl dlopen\n"
        ".type dlopen, %function\n"
        "dlopen:\n"
        ".cfi_startproc\n"
        PREPARE_AND_JUMP
        ".cfi_endproc\n"
        ".size dlopen, . - dlopen\n"
        ".popsection\n");
// clang-format on

#endif
