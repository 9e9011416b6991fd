#ifndef MMX_PUBLIC_STORE_H
#define MMX_PUBLIC_STORE_H
#include <mmx/common.h>

#endif
