/* source_lines.h - from an address in a program or library to the source, through libdw. */
#ifndef MMX_CLI_SOURCE_LINES_H
#define MMX_CLI_SOURCE_LINES_H
#include <glib.h>
#include <stdint.h>

struct cli_object;

/* NULL if the file cannot be read, or has another build id (in hexadecimal; "" for none). Cached,
 * since many reports name the same files; valid until the next call. */
struct cli_object *cli_object_open(const char *path, const char *build_id);

/* What is not known is NULL or 0. The strings belong to the object. */
struct cli_source_line {
    const char *function; /* mangled */
    const char *file;
    int line;
};

/* The calls that were inlined at the address, innermost first, and then always the function that
 * holds them. Those from system headers are left out. `object` may be NULL. */
GArray *cli_source_lines(struct cli_object *object, uint64_t address);

#endif
