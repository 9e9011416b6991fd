#include "cli/compare/takeover.h"
#include "cli/preload.h"
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>

static bool defines(void *library, const void *function) {
    Dl_info symbol;
    void *owner, *wanted;
    return dladdr1(function, &symbol, &owner, RTLD_DL_LINKMAP) &&
           dlinfo(library, RTLD_DI_LINKMAP, &wanted) == 0 && owner == wanted;
}

/* True of a library that only passes the calls on. */
static bool fills_heap_of(void *glibc) {
    enum {
        TRIAL_BYTES = 64 << 10
    }; /* which glibc takes from its heap, and no cache of its holds */
    struct mallinfo2 (*statistics)(void) = dlsym(glibc, "mallinfo2");
    size_t before = statistics().uordblks;
    void *volatile block = malloc(TRIAL_BYTES);
    bool has_grown = statistics().uordblks >= before + TRIAL_BYTES;
    free(block);
    return has_grown;
}

static int refuse(const char *problem, const char *detail) {
    printf("%s%s", problem, detail);
    return 1;
}

int cli_takeover_probe(const char *name) {
    /* As the loader bound them: dlsym would miss glibc's debugging library, by their versions. */
    const struct {
        const char *name;
        const void *function;
    } calls[] = {{"malloc", malloc}, {"free", free}, {"calloc", calloc}, {"realloc", realloc}};
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD), *glibc = dlopen(LIBC_SO, RTLD_LAZY);
    if (!library) return refuse("cannot be preloaded: ", dlopen(name, RTLD_LAZY) ? "" : dlerror());
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (!defines(library, calls[i].function))
            return refuse("does not take over ", calls[i].name);
    return library != glibc && fills_heap_of(glibc) ? refuse("leaves its blocks to glibc", "") : 0;
}

char *cli_takeover_problem(const struct cli_candidate *candidate) {
    if (!candidate->library) return NULL;
    char *arguments[] = {"/proc/self/exe", CLI_TAKEOVER_PROBE, candidate->library, NULL};
    g_auto(GStrv) environment = cli_candidate_environment(candidate);
    cli_environment_put(&environment, "MMX_STATS=off", true);
    g_autofree char *said = NULL;
    g_autoptr(GError) error = NULL;
    int status;
    if (g_spawn_sync(NULL, arguments, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &said,
                     NULL, &status, &error) &&
        g_spawn_check_wait_status(status, &error))
        return NULL;
    return said && *said ? g_steal_pointer(&said)
                         : g_strconcat("fails in a trial run: ", error->message, NULL);
}
