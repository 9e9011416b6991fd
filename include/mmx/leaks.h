#ifndef MMX_PUBLIC_LEAKS_H
#define MMX_PUBLIC_LEAKS_H
#include <mmx/common.h>

#endif
