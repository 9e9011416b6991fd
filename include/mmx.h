/* mmx.h - special-purpose allocators and collectors. See mmx(3). */
#ifndef MMX_H
#define MMX_H

/* C++ would say that a function hides the structure of the same name, which it returns. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#include <mmx/array.h>
#include <mmx/gc.h>
#include <mmx/heap.h>
#include <mmx/leaks.h>
#include <mmx/pool.h>
#include <mmx/realtime.h>
#include <mmx/ref.h>
#include <mmx/region.h>
#include <mmx/stats.h>
#include <mmx/store.h>
#pragma GCC diagnostic pop

#endif
