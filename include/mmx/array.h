#ifndef MMX_PUBLIC_ARRAY_H
#define MMX_PUBLIC_ARRAY_H
#include <mmx/common.h>

#endif
