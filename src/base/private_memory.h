/* private_memory.h - memory for the library's own use, outside the heap and its figures. Unlike a
 * large static array, it costs nothing in the processes that do not need it. */
#ifndef MMX_PRIVATE_MEMORY_H
#define MMX_PRIVATE_MEMORY_H
#include "base/os.h"
#include "base/text.h"

/* Zeroed. NULL if refused. */
static inline void *mmx_private_memory(size_t bytes) {
    return mmx_os_map(NULL, bytes, 1);
}

/* Trades a text's buffer for a much larger, empty one. False, with nothing changed, if refused. */
bool mmx_text_enlarge(struct mmx_text *text);
/* Gives back what that took, if anything. */
void mmx_text_discard(struct mmx_text *text);

#endif
