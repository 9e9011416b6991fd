/* mmx/common.h - what the other headers share. Include <mmx.h> instead. */
#ifndef MMX_COMMON_H
#define MMX_COMMON_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define MMX_API extern "C" __attribute__((visibility("default")))
#else
#define MMX_API extern __attribute__((visibility("default")))
#endif

#define MMX_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define MMX_UNLIKELY_(condition) __builtin_expect(!!(condition), 0)

#endif
