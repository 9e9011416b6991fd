/* setups.h - the settings and kernels that the model runs under. */
#ifndef TEST_SETUPS_H
#define TEST_SETUPS_H
#include <stddef.h>

extern const size_t setup_count;

/* `settings` with MMX_STRATEGY added, valid until the next call. */
const char *with_strategy(size_t strategy, const char *settings);

/* In place of heap_start. */
void setup_start(size_t index);

#endif
