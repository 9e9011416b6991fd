#ifndef MMX_PUBLIC_REF_H
#define MMX_PUBLIC_REF_H
#include <mmx/common.h>

#endif
