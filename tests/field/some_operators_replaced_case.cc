/* A C++ program may replace only the basic operators new and delete: the standard has the array,
 * sized and nothrow forms call those. An allocator that exports its own bypasses them. */
#include "field/case.h"
#include <new>

static long news, deletes;

void *operator new(size_t size) {
    news++;
    return need(malloc(size));
}

void *operator new(size_t size, std::align_val_t align) {
    news++;
    return need(memalign(static_cast<size_t>(align), size));
}

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation" /* leaving those out is the point */
#endif

void operator delete(void *block) noexcept {
    deletes++;
    free(block);
}

void operator delete(void *block, std::align_val_t) noexcept {
    deletes++;
    free(block);
}

/* Older versions of clang declare these only on request. */
void operator delete(void *, size_t) noexcept;   // NOLINT(*-redundant-declaration)
void operator delete[](void *, size_t) noexcept; // NOLINT(*-redundant-declaration)

static void expect_one_pair(const char *name) {
    check(news == 1 && deletes == 1, name);
    news = deletes = 0;
}

int main() {
    const std::align_val_t align{256};
    news = deletes = 0;
    operator delete(sink(operator new(40)), 40);
    expect_one_pair("sized delete");
    operator delete[](sink(operator new[](40)));
    expect_one_pair("arrays");
    operator delete[](sink(operator new[](40)), 40);
    expect_one_pair("sized arrays");
    operator delete(sink(operator new(40, std::nothrow)), std::nothrow);
    expect_one_pair("nothrow");
    operator delete[](sink(operator new[](40, align)), align);
    expect_one_pair("aligned arrays");
    operator delete[](sink(operator new[](40, align, std::nothrow)), align, std::nothrow);
    expect_one_pair("aligned nothrow arrays");
    return checks_verdict();
}
