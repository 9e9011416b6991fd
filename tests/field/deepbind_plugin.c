#include "field/deepbind_plugin.h"
#include <stdlib.h>
#include <string.h>

int whose_symbol(void) {
    return 'p';
}

static void *call_malloc(size_t size) {
    return malloc(size);
}

static void call_free(void *block) {
    free(block);
}

static void free_a_libc_block(void) {
    free(strdup("made inside libc, freed by the plugin"));
}

/* The loader fills in `whose_symbol`, by the rule that it uses for calls. */
const struct plugin plugin = {whose_symbol, call_malloc, call_free, free_a_libc_block};
