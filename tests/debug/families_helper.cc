// families_helper MAKER ENDER - frees a block in some way, after printing its address.
// families_helper - uses every form of new and delete rightly.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#ifndef __cpp_sized_deallocation // Clang hides these unless asked
// NOLINTBEGIN(misc-new-delete-overloads,cert-dcl54-cpp)
void operator delete(void *block, size_t size) noexcept;
void operator delete[](void *block, size_t size) noexcept;
void operator delete(void *block, size_t size, std::align_val_t align) noexcept;
void operator delete[](void *block, size_t size, std::align_val_t align) noexcept;
// NOLINTEND(misc-new-delete-overloads,cert-dcl54-cpp)
#endif

#ifdef REPLACES_NEW
// Every other form must now come here.
static int own_calls;

void *operator new(size_t size) {
    own_calls++;
    void *block = size < PTRDIFF_MAX ? std::malloc(size) : nullptr;
    return block ? block : throw std::bad_alloc();
}

void operator delete(void *block) noexcept {
    std::free(block);
}

void operator delete(void *block, size_t) noexcept {
    std::free(block);
}
#endif

constexpr size_t size = 40;
constexpr std::align_val_t align{128};
static void *volatile block;

static void make(const std::string &maker) {
    block = maker == "new"     ? operator new(size)
            : maker == "new[]" ? operator new[](size)
                               : std::malloc(size);
}

// NOLINTBEGIN(clang-analyzer-unix.MismatchedDeallocator): that is the point
static void end(const std::string &ender) {
    if (ender == "free") std::free(block);
    if (ender == "realloc") block = std::realloc(block, 2 * size);
    if (ender == "delete" || ender == "twice") operator delete(block);
    if (ender == "twice") operator delete(block);
    if (ender == "delete[]") operator delete[](block);
    if (ender == "sized") operator delete(block, size - 8);
    if (ender == "aligned") operator delete(block, align);
}
// NOLINTEND(clang-analyzer-unix.MismatchedDeallocator)

static bool failure_is_handled() {
    static int handled;
    static volatile size_t too_much = PTRDIFF_MAX;
    if ((block = operator new[](too_much, align, std::nothrow))) return false;
    std::set_new_handler([] { handled++, std::set_new_handler(nullptr); });
    try {
        block = operator new[](too_much);
    } catch (const std::bad_alloc &) {
#ifdef REPLACES_NEW
        return own_calls > 1000;
#else
        return handled == 1;
#endif
    }
    return false;
}

static bool use_rightly() {
    for (size_t bytes = 0; bytes < 300; bytes++) {
        operator delete(block = operator new(bytes), bytes);
        operator delete(block = operator new(bytes, std::nothrow), std::nothrow);
        operator delete(block = operator new(bytes, align), align);
        operator delete(block = operator new(bytes, align), bytes, align);
        operator delete(block = operator new(bytes, align, std::nothrow), align, std::nothrow);
        operator delete[](block = operator new[](bytes), bytes);
        operator delete[](block = operator new[](bytes, std::nothrow), std::nothrow);
        operator delete[](block = operator new[](bytes, align), align);
        operator delete[](block = operator new[](bytes, align), bytes, align);
        operator delete[](block = operator new[](bytes, align, std::nothrow), align, std::nothrow);
        if (reinterpret_cast<uintptr_t>(block) % static_cast<size_t>(align)) return false;
        delete[] new std::vector<std::string>[ bytes ];
    }
    operator delete(nullptr);
    return failure_is_handled();
}

int main(int argc, char **argv) {
    if (argc < 3) return !use_rightly();
    make(argv[1]);
    std::printf("%p\n", block);
    std::fflush(stdout);
    end(argv[2]);
}
