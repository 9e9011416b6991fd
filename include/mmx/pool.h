#ifndef MMX_PUBLIC_POOL_H
#define MMX_PUBLIC_POOL_H
#include <mmx/common.h>

#endif
