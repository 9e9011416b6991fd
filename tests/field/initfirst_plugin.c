/* Linked with -Wl,-z,initfirst, for before_constructors_case.c. */
#include <unistd.h>

int plugin_came_first;

/* Only a constructor that runs before libc's finds no environment. */
__attribute__((constructor)) static void note_order(void) {
    plugin_came_first = environ == NULL;
}
