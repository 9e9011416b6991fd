#ifndef MMX_PUBLIC_HEAP_H
#define MMX_PUBLIC_HEAP_H
#include <mmx/common.h>

#endif
