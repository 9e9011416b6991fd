/* deepbind_plugin.h - what deepbind_case.c finds in its plugin. */
#ifndef FIELD_DEEPBIND_PLUGIN_H
#define FIELD_DEEPBIND_PLUGIN_H
#include <stddef.h>

/* Both define it: the host's returns 'h' and the plugin's 'p'. */
int whose_symbol(void);

struct plugin {
    int (*call_whose_symbol)(void);
    void *(*call_malloc)(size_t size);
    void (*call_free)(void *block);
    void (*free_a_libc_block)(void);
};

#endif
