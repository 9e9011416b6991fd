#ifndef MMX_PUBLIC_STATS_H
#define MMX_PUBLIC_STATS_H
#include <mmx/common.h>

#endif
