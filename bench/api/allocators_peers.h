// The allocators that are compared, behind the same few calls. Peers are used as their concrete
// types, so that the compiler may inline them too, and get their chunks from libmmx's malloc.
#ifndef BENCH_ALLOCATORS_PEERS_H
#define BENCH_ALLOCATORS_PEERS_H
#include <cstdlib>
#include <memory_resource>
#include <mmx.hpp>
#include <obstack.h>
#include <vector>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

// Those that free each block are made for one size, or for sizes up to it. They are aligned so
// that a second thread which uses one shares no cache line with the first one's stack.

template <bool is_shared, size_t capacity = 0> struct alignas(128) Pool {
    explicit Pool(size_t size) {
        mmx_pool_options options{};
        options.size = size;
        options.shared = is_shared;
        options.capacity = capacity;
        options.realtime = capacity;
        pool = mmx_pool_create(&options);
    }
    ~Pool() {
        mmx_pool_destroy(pool);
    }
    void *take(size_t /*size*/) {
        return mmx_pool_alloc(pool);
    }
    void give(void *block, size_t /*size*/) {
        mmx_pool_free(pool, block);
    }

  private:
    mmx_pool *pool;
};

struct RealtimeHeap {
    explicit RealtimeHeap(size_t bytes) {
        mmx_realtime_options options{};
        options.size = bytes;
        heap = mmx_realtime_create(&options);
    }
    ~RealtimeHeap() {
        mmx_realtime_destroy(heap);
    }
    void *take(size_t size) {
        return mmx_realtime_alloc(heap, size);
    }
    void give(void *block, size_t /*size*/) {
        mmx_realtime_free(heap, block);
    }

  private:
    mmx_realtime *heap;
};

struct Malloc {
    explicit Malloc(size_t /*size*/) {}
    static void *take(size_t size) {
        return malloc(size);
    }
    static void give(void *block, size_t /*size*/) {
        free(block);
    }
};

template <class Resource> struct alignas(128) PmrPool {
    explicit PmrPool(size_t size) : resource(std::pmr::pool_options{0, size}) {}
    void *take(size_t size) {
        return resource.allocate(size, 8);
    }
    void give(void *block, size_t size) {
        resource.deallocate(block, size, 8);
    }

  private:
    Resource resource;
};
using PmrUnsynchronized = PmrPool<std::pmr::unsynchronized_pool_resource>;
using PmrSynchronized = PmrPool<std::pmr::synchronized_pool_resource>;

// Those that free all blocks at once may be given a buffer to start in.

struct Region {
    explicit Region(void *buffer = nullptr, size_t size = 0, bool is_realtime = false) {
        mmx_region_options options{};
        options.buffer = buffer;
        options.size = size;
        options.realtime = is_realtime;
        region = mmx_region_create(&options);
    }
    ~Region() {
        mmx_region_destroy(region);
    }
    void *take(size_t size, size_t align) {
        return mmx_region_alloc_aligned(region, size, align);
    }
    void reset() {
        mmx_region_reset(region);
    }
    void route() {
        mmx_region_route(region);
    }

  private:
    mmx_region *region;
};

struct RoutedMalloc : Region {
    explicit RoutedMalloc(void *buffer = nullptr, size_t size = 0) : Region(buffer, size) {
        route();
    }
    ~RoutedMalloc() {
        mmx_region_route(nullptr);
    }
    static void *take(size_t size, size_t /*align*/) {
        return malloc(size);
    }
};

struct Monotonic {
    Monotonic() = default;
    Monotonic(void *buffer, size_t size) : resource(buffer, size) {}
    void *take(size_t size, size_t align) {
        return resource.allocate(size, align);
    }
    void reset() {
        resource.release();
    }

  private:
    std::pmr::monotonic_buffer_resource resource;
};

// Chunks of 64 KiB suit it better than its default of 4 KiB.
struct Obstack {
    explicit Obstack(void * /*buffer*/ = nullptr, size_t /*size*/ = 0) {
        obstack_begin(&stack, 64 << 10);
        bottom = obstack_base(&stack);
    }
    ~Obstack() {
        obstack_free(&stack, nullptr);
    }
    void *take(size_t size, size_t align) {
        if (align == 1) obstack_alignment_mask(&stack) = 0;
        return obstack_alloc(&stack, (int)size);
    }
    void reset() {
        obstack_free(&stack, bottom);
    }

  private:
    obstack stack;
    void *bottom;
};

struct PmrPoolAsRegion {
    explicit PmrPoolAsRegion(void * /*buffer*/ = nullptr, size_t /*size*/ = 0) {}
    void *take(size_t size, size_t align) {
        return resource.allocate(size, align);
    }
    void reset() {
        resource.release();
    }

  private:
    std::pmr::unsynchronized_pool_resource resource;
};

// It has to remember its blocks.
struct MallocAsRegion {
    explicit MallocAsRegion(void * /*buffer*/ = nullptr, size_t /*size*/ = 0) {}
    ~MallocAsRegion() {
        reset();
    }
    void *take(size_t size, size_t /*align*/) {
        return blocks[count++] = malloc(size);
    }
    void reset() {
        while (count) free(blocks[--count]);
    }
    static inline void *blocks[1 << 20];

  private:
    size_t count = 0;
};

#endif
