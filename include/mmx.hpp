// mmx.hpp - std::pmr resources and an STL allocator over pools and regions. See mmx(3).
#ifndef MMX_HPP
#define MMX_HPP
#include <array>
#include <atomic>
#include <memory_resource>
#include <mmx.h>
#include <mutex>
#include <new>
#include <string>

namespace mmx {
namespace detail {
template <class T> T *or_throw(T *pointer) {
    if (MMX_UNLIKELY_(!pointer)) throw std::bad_alloc();
    return pointer;
}

// A resource that cannot be copied, and equals only itself. Calls on the final class are inlined.
template <class Final> class resource : public std::pmr::memory_resource {
  public:
    resource() = default;
    resource(const resource &) = delete;
    resource &operator=(const resource &) = delete;

  private:
    void *do_allocate(size_t size, size_t align) final {
        return static_cast<Final *>(this)->take(size, align);
    }
    void do_deallocate(void *block, size_t size, size_t align) final {
        static_cast<Final *>(this)->give(block, size, align);
    }
    bool do_is_equal(const memory_resource &other) const noexcept final {
        return this == &other;
    }
};

// Lets several shared pools use one backing, by making one call of it at a time.
class serial_backing {
  public:
    explicit serial_backing(const mmx_backing &backing) : inner(backing) {}
    mmx_backing get() noexcept {
        return {inner.allocate ? take : nullptr, inner.free ? give : nullptr, this};
    }

  private:
    static void *take(void *context, size_t size) {
        auto *self = static_cast<serial_backing *>(context);
        std::lock_guard<std::mutex> guard(self->mutex);
        return self->inner.allocate(self->inner.context, size);
    }
    static void give(void *context, void *block, size_t size) {
        auto *self = static_cast<serial_backing *>(context);
        std::lock_guard<std::mutex> guard(self->mutex);
        self->inner.free(self->inner.context, block, size);
    }

    mmx_backing inner;
    std::mutex mutex;
};
} // namespace detail

// Owns a region. Deallocation does nothing.
class region_resource final : public detail::resource<region_resource> {
  public:
    explicit region_resource(const mmx_region_options &options = {})
        : region(detail::or_throw(mmx_region_create(&options))) {}
    ~region_resource() override {
        mmx_region_destroy(region);
    }

    mmx_region *get() const noexcept {
        return region;
    }
    void reset() noexcept {
        mmx_region_reset(region);
    }

    void *take(size_t size, size_t align) {
        return detail::or_throw(mmx_region_alloc_aligned(region, size, align));
    }
    void give(void * /*block*/, size_t /*size*/, size_t /*align*/) noexcept {}

  private:
    mmx_region *region;
};

// Owns a pool for each size that is asked for, made from the options with that size. Larger blocks,
// and those aligned beyond max_align_t, come from `upstream` and must each be deallocated.
class pool_resource final : public detail::resource<pool_resource> {
  public:
    static constexpr size_t largest_size = 1024;

    explicit pool_resource(const mmx_pool_options &pattern = {},
                           std::pmr::memory_resource *fallback = std::pmr::new_delete_resource())
        : options(pattern), name(pattern.name ? pattern.name : ""), backing(pattern.backing),
          upstream(fallback) {
        if (options.shared) options.backing = backing.get();
    }
    ~pool_resource() override {
        for (auto &slot : pools) {
            mmx_pool *pool = slot.load(std::memory_order_relaxed);
            if (pool && !options.report_live) mmx_pool_clear(pool);
            mmx_pool_destroy(pool);
        }
    }

    size_t trim() noexcept {
        size_t bytes = 0;
        for (auto &slot : pools)
            if (mmx_pool *pool = slot.load(std::memory_order_acquire)) bytes += mmx_pool_trim(pool);
        return bytes;
    }

    void *take(size_t size, size_t align) {
        if (!is_pooled(size, align)) return upstream->allocate(size, align);
        size_t index = index_of(size, align);
        mmx_pool *pool = pools[index].load(std::memory_order_acquire);
        return detail::or_throw(mmx_pool_alloc(MMX_LIKELY_(pool) ? pool : make_pool(index)));
    }
    void give(void *block, size_t size, size_t align) noexcept {
        if (!is_pooled(size, align)) return upstream->deallocate(block, size, align);
        mmx_pool_free(pools[index_of(size, align)].load(std::memory_order_relaxed), block);
    }

  private:
    static constexpr size_t step = 8;

    static constexpr bool is_pooled(size_t size, size_t align) {
        return size <= largest_size && align <= alignof(max_align_t);
    }
    // An object is as aligned as its size, up to max_align_t.
    static constexpr size_t index_of(size_t size, size_t align) {
        return ((size - (size != 0)) | (align - 1)) / step;
    }

    __attribute__((noinline)) mmx_pool *make_pool(size_t index) {
        mmx_pool_options sized = options;
        sized.name = name.c_str();
        sized.size = (index + 1) * step;
        sized.align = 0;
        mmx_pool *made = detail::or_throw(mmx_pool_create(&sized)), *other = nullptr;
        if (pools[index].compare_exchange_strong(other, made)) return made;
        mmx_pool_destroy(made);
        return other;
    }

    std::array<std::atomic<mmx_pool *>, largest_size / step> pools{};
    mmx_pool_options options;
    std::string name;
    detail::serial_backing backing;
    std::pmr::memory_resource *upstream;
};

// For containers that need not be std::pmr's. It makes no virtual call.
template <class T, class Resource> class allocator {
  public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    allocator(Resource *from) noexcept : source(from) {}
    template <class Other>
    allocator(const allocator<Other, Resource> &other) noexcept : source(other.resource()) {}

    T *allocate(size_t count) {
        if (count > PTRDIFF_MAX / each()) throw std::bad_array_new_length();
        return static_cast<T *>(source->take(count * each(), alignof(T)));
    }
    void deallocate(T *array, size_t count) noexcept {
        source->give(array, count * each(), alignof(T));
    }

    Resource *resource() const noexcept {
        return source;
    }

    template <class Other> bool operator==(const allocator<Other, Resource> &other) const noexcept {
        return source == other.resource();
    }
    template <class Other> bool operator!=(const allocator<Other, Resource> &other) const noexcept {
        return source != other.resource();
    }

  private:
    static constexpr size_t each() {
        return sizeof(T); // NOLINT(bugprone-sizeof-expression): T may be a pointer
    }

    Resource *source;
};

template <class T> using pool_allocator = allocator<T, pool_resource>;
template <class T> using region_allocator = allocator<T, region_resource>;
} // namespace mmx

#endif
