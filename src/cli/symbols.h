/* symbols.h - names a profile's frames from the files on this machine. */
#ifndef MMX_CLI_SYMBOLS_H
#define MMX_CLI_SYMBOLS_H
#include <jansson.h>

/* Gives each frame of a checked report its demangled `name`, its `file` and its `line`, as far as
 * they are known. An inlined call becomes a frame of its own, marked `inlined`. A file that has
 * been rebuilt since the run is not used. Does nothing to a report that it has seen before. */
void cli_add_symbols(json_t *report);

#endif
