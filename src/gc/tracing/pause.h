/* pause.h - makes the heap stand still, for a job that then stops the world. */
#ifndef MMX_PAUSE_H
#define MMX_PAUSE_H
#include <stdint.h>

/* Takes every lock, as fork does, and blocks every signal. Returns the mask to put back. The caller
 * holds no lock. */
uint64_t mmx_pause_begin(void);
void mmx_pause_end(uint64_t signal_mask);

/* Zeroes the stack below the caller. An old pointer would count in the gaps of later frames. */
void mmx_wipe_stack(void);

#endif
