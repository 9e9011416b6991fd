#ifndef MMX_PUBLIC_REALTIME_H
#define MMX_PUBLIC_REALTIME_H
#include <mmx/common.h>

#endif
