#ifndef MMX_PUBLIC_GC_H
#define MMX_PUBLIC_GC_H
#include <mmx/common.h>

#endif
