/* mmx.h - special-purpose allocators and collectors. See mmx(3). */
#ifndef MMX_H
#define MMX_H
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
#endif
