#ifndef MMX_PUBLIC_REGION_H
#define MMX_PUBLIC_REGION_H
#include <mmx/common.h>

#endif
