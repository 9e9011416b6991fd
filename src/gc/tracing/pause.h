/* pause.h - gives a job the heap and the process, both standing still. */
#ifndef MMX_PAUSE_H
#define MMX_PAUSE_H
#include "base/world/world.h"

/* Takes every lock, as fork does, and blocks every signal. Returns the mask to put back. The caller
 * holds no lock. */
unsigned long mmx_pause_begin(void);
void mmx_pause_end(unsigned long signal_mask);

/* Zeroes the stack below the caller. Later frames leave gaps, in which an old pointer would count.
 */
void mmx_wipe_stack(void);

#endif
