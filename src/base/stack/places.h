/* places.h - says in which file and function a return address lies. It asks /proc and the files
 * themselves, since the loader would lock and allocate. */
#ifndef MMX_PLACES_H
#define MMX_PLACES_H
#include "base/stack/sort.h"
#include "base/text.h"

/* A file's code, as mapped now. All text here is untrusted. */
struct mmx_module {
    uintptr_t start, end;
    size_t file_offset;
    struct mmx_span path;
    struct mmx_span file; /* empty if it cannot be read */
};

struct mmx_place {
    uintptr_t address;               /* to return to; the call is just before */
    const struct mmx_module *module; /* NULL if the code is gone, or was made at run time */
    uintptr_t address_in_module;
    const char *function; /* NULL if not known */
};

/* Fills in places that have only an address, and returns how many modules they lie in. `frames` and
 * `modules` are room for `count` items each. `maps` starts as zeros, and gets the text from /proc.
 */
size_t mmx_places_find(struct mmx_place *places, size_t count, struct mmx_keyed *frames,
                       struct mmx_module *modules, struct mmx_text *maps);
/* Ends the life of every name and path that it found. */
void mmx_places_release(const struct mmx_module *modules, size_t count, struct mmx_text *maps);

/* Adds "function", or else "file+0x1234". */
void mmx_place_add_name(struct mmx_text *text, const struct mmx_place *place);

#endif
