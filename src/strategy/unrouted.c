#include "strategy/unrouted.h"

MMX_THREAD_LOCAL struct mmx_region *mmx_routed_region;
