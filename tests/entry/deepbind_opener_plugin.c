/* Linked with -Wl,-rpath,'$ORIGIN', so that it alone finds the other plugins by their bare names.
 */
#include "entry/deepbind_plugins.h"

void *plugin_open(void *(*open)(const char *, int), const char *name, int flags) {
    void *volatile handle = open(name, flags); /* a tail call would make the host the caller */
    return handle;
}
