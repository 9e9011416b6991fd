nobase_include_HEADERS = \
	mmx.h \
	mmx.hpp \
	mmx/common.h \
	mmx/array.h \
	mmx/gc.h \
	mmx/heap.h \
	mmx/leaks.h \
	mmx/pool.h \
	mmx/realtime.h \
	mmx/ref.h \
	mmx/region.h \
	mmx/stats.h \
	mmx/store.h
