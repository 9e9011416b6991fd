/* start.h - start-up, which comes with the first allocation or our constructor, whichever is first.
 */
#ifndef MMX_START_H
#define MMX_START_H
#include "base/compiler.h"
#include <stdbool.h>

extern MMX_HIDDEN bool mmx_is_started;

void mmx_start_if_possible(void);

static inline void mmx_ensure_started(void) {
    if (mmx_unlikely(!mmx_peek(mmx_is_started))) mmx_start_if_possible();
}

#endif
