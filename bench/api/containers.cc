// containers [refs|arrays|stores] [SCALE]: references, arrays and stores beside their peers. SCALE
// multiplies the sizes. Stores are saved in the working directory.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <functional>
#include <memory>
#include <mmx.h>
#include <random>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

double scale = 1;

size_t scaled(size_t size) {
    return std::max<size_t>(1, static_cast<size_t>(static_cast<double>(size) * scale));
}

template <class T> T require(T result, const char *what) {
    if (result) return result;
    perror(what);
    exit(1);
}

// The compiler must assume that the memory is read and written here.
void use(const void *address) {
    asm volatile("" : : "r"(address) : "memory");
}

double seconds_of(const std::function<void()> &work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Prints each side's shortest time, divided by `unit` seconds, and how many times as fast the first
// is as the best of the others.
void print_row(const std::string &label, double unit,
               const std::vector<std::function<void()>> &sides) {
    constexpr size_t rounds = 7;
    std::vector<double> best(sides.size(), HUGE_VAL);
    for (size_t round = 0; round < rounds; round++)
        for (size_t side = 0; side < sides.size(); side++)
            best[side] = std::min(best[side], seconds_of(sides[side]) / unit);
    printf("| %s |", label.c_str());
    for (double time : best) printf(" %.*f |", time < 10 ? 2 : time < 100 ? 1 : 0, time);
    printf(" %.2fx |\n", *std::min_element(best.begin() + 1, best.end()) / best[0]);
    fflush(stdout);
}

double nanoseconds_each(size_t operations) {
    return 1e-9 * static_cast<double>(operations);
}

// The program's own malloc is libmmx's, so glibc's is looked up in libc itself.
void *(*glibc_malloc)(size_t);
void (*glibc_free)(void *);

void find_glibc() noexcept {
    void *libc = require(dlopen("libc.so.6", RTLD_NOW), "dlopen");
    glibc_malloc = reinterpret_cast<void *(*)(size_t)>(dlsym(libc, "malloc"));
    glibc_free = reinterpret_cast<void (*)(void *)>(dlsym(libc, "free"));
}

template <class T> struct OnGlibc {
    using value_type = T;
    OnGlibc() = default;
    template <class U> explicit OnGlibc(const OnGlibc<U> &) {}
    T *allocate(size_t count) {
        return static_cast<T *>(require(glibc_malloc(count * sizeof(T)), "malloc"));
    }
    void deallocate(T *block, size_t) {
        glibc_free(block);
    }
    bool operator==(const OnGlibc &) const {
        return true;
    }
    bool operator!=(const OnGlibc &) const {
        return false;
    }
};

// References get the interface of shared_ptr, so that both run the same code.
template <class T> class Ref {
    T *object = nullptr;

  public:
    static inline mmx_ref_type *type;

    Ref() = default;
    explicit Ref(void *owned) : object(static_cast<T *>(owned)) {}
    Ref(const Ref &other) : object(static_cast<T *>(mmx_ref_retain(other.object))) {}
    Ref(Ref &&other) noexcept {
        std::swap(object, other.object);
    }
    Ref &operator=(Ref other) noexcept {
        std::swap(object, other.object);
        return *this;
    }
    ~Ref() {
        mmx_ref_release(object);
    }
    T *get() const {
        return object;
    }

    class weak_type {
        mmx_weak *weak;

      public:
        explicit weak_type(const Ref &ref) : weak(mmx_weak_create(ref.object)) {}
        weak_type(const weak_type &) = delete;
        ~weak_type() {
            mmx_weak_release(weak);
        }
        Ref lock() const {
            return Ref(mmx_weak_lock(weak));
        }
    };
};

struct Ours {
    template <class T> using Pointer = Ref<T>;
    template <class T> static Ref<T> make() {
        if (!Ref<T>::type) {
            mmx_ref_options options = {"benchmark", nullptr};
            if (!std::is_trivially_destructible_v<T>)
                options.destructor = [](void *object) { static_cast<T *>(object)->~T(); };
            Ref<T>::type = require(mmx_ref_type_create(&options), "mmx_ref_type_create");
        }
        return Ref<T>(new (require(mmx_ref_alloc(Ref<T>::type, sizeof(T)), "mmx_ref_alloc")) T());
    }
};

struct SharedOnMmx {
    template <class T> using Pointer = std::shared_ptr<T>;
    template <class T> static Pointer<T> make() {
        return std::make_shared<T>();
    }
};

struct SharedOnGlibc {
    template <class T> using Pointer = std::shared_ptr<T>;
    template <class T> static Pointer<T> make() {
        return std::allocate_shared<T>(OnGlibc<T>());
    }
};

template <size_t size> class Blob {
    char bytes[size];

  public:
    Blob() {
        bytes[0] = 1;
    }
};
using Small = Blob<32>;

template <class Side> struct Node { typename Side::template Pointer<Node> left, right; };

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
template <class Side> typename Side::template Pointer<Node<Side>> make_tree(size_t nodes) {
    if (!nodes) return {};
    auto node = Side::template make<Node<Side>>();
    node.get()->left = make_tree<Side>(nodes / 2);
    node.get()->right = make_tree<Side>((nodes - 1) / 2);
    return node;
}

template <class Work> void on_two_threads(const Work &work) {
    std::thread other(work);
    work();
    other.join();
}

template <class Work> void ref_row(const std::string &label, size_t operations, Work work) {
    print_row(
        label, nanoseconds_each(operations),
        {[&] { work(Ours()); }, [&] { work(SharedOnMmx()); }, [&] { work(SharedOnGlibc()); }});
}

constexpr size_t calls = 2'000'000;

template <class T, class Side> void make_and_drop(Side) {
    for (size_t i = 0; i < calls; i++) use(Side::template make<T>().get());
}

template <class Pointer> void copy_and_drop(const Pointer &pointer) {
    for (size_t i = 0; i < calls; i++) use(Pointer(pointer).get());
}

void compare_refs(const std::string &mode) {
    ref_row(mode + "make and drop, 32 B", calls, [](auto side) { make_and_drop<Small>(side); });
    ref_row(mode + "make and drop, 4 KB", calls,
            [](auto side) { make_and_drop<Blob<4000>>(side); });
    ref_row(mode + "copy and drop", calls,
            [](auto side) { copy_and_drop(decltype(side)::template make<Small>()); });
    ref_row(mode + "lock a weak one and drop", calls, [](auto side) {
        auto pointer = decltype(side)::template make<Small>();
        typename decltype(pointer)::weak_type weak(pointer);
        for (size_t i = 0; i < calls; i++) use(weak.lock().get());
    });
    for (size_t nodes : {scaled(1000), scaled(1'000'000)}) {
        size_t trees = std::max<size_t>(1, calls / nodes);
        ref_row(mode + "build and drop a tree of " + std::to_string(nodes), trees * nodes,
                [=](auto side) {
                    for (size_t i = 0; i < trees; i++) use(make_tree<decltype(side)>(nodes).get());
                });
    }
    size_t slots = scaled(100'000);
    ref_row(mode + "share or replace among " + std::to_string(slots), calls, [=](auto side) {
        std::vector<typename decltype(side)::template Pointer<Small>> table(slots);
        uint64_t random = 1;
        for (size_t i = 0; i < calls; i++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            auto &slot = table[(random >> 32) * slots >> 32];
            if (i % 4)
                slot = table[(random >> 8 & 0xffffffff) * slots >> 32];
            else
                slot = decltype(side)::template make<Small>();
        }
    });
}

void run_refs() {
    puts("| ns each | `mmx_ref` | `make_shared` on libmmx | on glibc | speed-up "
         "|\n|---|--:|--:|--:|--:|");
    compare_refs("No threads: ");
    std::thread([] {}).join(); // from here on, both sides count atomically
    compare_refs("Threaded: ");
    ref_row("Two threads make and drop", calls,
            [](auto side) { on_two_threads([=] { make_and_drop<Small>(side); }); });
    ref_row("Two threads copy and drop one", calls, [](auto side) {
        auto pointer = decltype(side)::template make<Small>();
        on_two_threads([&] { copy_and_drop(pointer); });
    });
}

template <class T> void fill_array(size_t count, const char *name) {
    mmx_array_options options = {name, sizeof(T), 0};
    mmx_array *array = require(mmx_array_create(&options), "mmx_array_create");
    for (size_t i = 0; i < count; i++) require(MMX_ARRAY_PUSH(array, T, static_cast<T>(i)), "push");
    use(array->items);
    mmx_array_destroy(array);
}

template <class Vector> void fill_vector(size_t count) {
    Vector vector;
    for (size_t i = 0; i < count; i++)
        vector.push_back(static_cast<typename Vector::value_type>(i));
    use(vector.data());
}

template <class T> void array_row(size_t count, const char *name) {
    size_t arrays = std::max<size_t>(1, 4 * calls / count);
    auto repeat = [=](auto fill) {
        return [=] {
            for (size_t i = 0; i < arrays; i++) fill(count);
        };
    };
    print_row(
        std::to_string(count) + " of " + std::to_string(sizeof(T)) + " B" + (name ? ", named" : ""),
        nanoseconds_each(arrays * count),
        {repeat([=](size_t items) { fill_array<T>(items, name); }),
         repeat(fill_vector<std::vector<T>>), repeat(fill_vector<std::vector<T, OnGlibc<T>>>)});
}

void run_arrays() {
    puts("| ns a push | `mmx_array` | `std::vector` on libmmx | on glibc | speed-up "
         "|\n|---|--:|--:|--:|--:|");
    array_row<int>(scaled(8), nullptr);
    array_row<int>(scaled(8), "benchmark");
    for (size_t count : {100, 10'000, 1'000'000, 50'000'000})
        array_row<int>(scaled(count), nullptr);
    for (size_t count : {100, 1'000'000}) array_row<uint64_t>(scaled(count), nullptr);
}

// Blocks of 16 to 512 bytes, a tenth of them freed again.
void save_store(const char *path, size_t bytes) {
    mmx_store *store = require(mmx_store_create(nullptr), "mmx_store_create");
    std::minstd_rand random(static_cast<unsigned>(bytes));
    std::vector<uint64_t> doomed;
    for (uint64_t link = 0; link < bytes;) {
        size_t size = 16 + random() % 497;
        link = require(mmx_store_alloc(store, size), "mmx_store_alloc");
        memset(mmx_store_at(store, link, size), static_cast<int>(link), size);
        if (random() % 10 == 0) doomed.push_back(link);
    }
    for (uint64_t link : doomed) mmx_store_free(store, link);
    require(mmx_store_save(store, path), path);
    mmx_store_destroy(store);
}

// With `advice`, into memory that is aligned for huge pages and asks for them.
void read_file(const char *path, int advice) {
    constexpr size_t huge = 2 << 20;
    int file = open(path, O_RDONLY);
    auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
    auto *block = static_cast<char *>(require(glibc_malloc(size + (advice ? huge : 0)), "malloc"));
    char *start = advice ? block + (-reinterpret_cast<uintptr_t>(block) & (huge - 1)) : block;
    if (advice) madvise(start, size, advice);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, start + done, size - done, static_cast<off_t>(done));
        require(got > 0, path);
        done += static_cast<size_t>(got);
    }
    close(file);
    glibc_free(block);
}

void run_stores() {
    puts("| us a MiB | `mmx_store_open` | `read` | into huge pages | speed-up "
         "|\n|---|--:|--:|--:|--:|");
    std::string file = "containers-" + std::to_string(getpid()) + ".store";
    const char *path = file.c_str();
    for (size_t mib : {scaled(1), scaled(64), scaled(1024)}) {
        save_store(path, mib << 20);
        size_t opens = std::max<size_t>(1, 128 / mib);
        auto repeat = [=](auto work) {
            return [=] {
                for (size_t i = 0; i < opens; i++) work();
            };
        };
        print_row(std::to_string(mib) + " MiB", 1e-6 * static_cast<double>(opens * mib),
                  {repeat([=] {
                       mmx_store_destroy(require(mmx_store_open(path, nullptr, nullptr), path));
                   }),
                   repeat([=] { read_file(path, 0); }),
                   repeat([=] { read_file(path, MADV_HUGEPAGE); })});
        unlink(path);
    }

    puts("\n| ns to free and allocate | `mmx_store` | `calloc` on libmmx | on glibc | speed-up "
         "|\n|---|--:|--:|--:|--:|");
    for (size_t blocks : {scaled(1000), scaled(1'000'000)}) {
        auto churn = [=](auto allocate, auto release) {
            std::vector<decltype(allocate(0))> table(blocks);
            std::minstd_rand random(static_cast<unsigned>(blocks));
            for (size_t i = 0; i < calls; i++) {
                auto &slot = table[random() * blocks >> 31];
                release(slot);
                slot = require(allocate(16 + random() % 256), "allocate");
            }
            for (auto slot : table) release(slot);
        };
        auto in_store = [=] {
            mmx_store *store = require(mmx_store_create(nullptr), "mmx_store_create");
            churn([=](size_t size) { return mmx_store_alloc(store, size); },
                  [=](uint64_t link) { mmx_store_free(store, link); });
            mmx_store_destroy(store);
        };
        print_row("among " + std::to_string(blocks), nanoseconds_each(calls),
                  {in_store, [=] { churn([](size_t size) { return calloc(1, size); }, free); },
                   [=] {
                       churn([](size_t size) { return memset(glibc_malloc(size), 0, size); },
                             glibc_free);
                   }});
    }
}

} // namespace

int main(int argc, char **argv) {
    std::string part = argc > 1 ? argv[1] : "";
    if (argc > 2) scale = strtod(argv[2], nullptr);
    bool is_known = part.empty() || part == "refs" || part == "arrays" || part == "stores";
    if (!is_known || !(scale > 0) || argc > 3) {
        fputs("usage: containers [refs|arrays|stores] [SCALE]\n", stderr);
        return 2;
    }
    find_glibc();
    for (auto [name, run] :
         {std::pair{"refs", &run_refs}, {"arrays", run_arrays}, {"stores", run_stores}}) {
        if (!part.empty() && part != name) continue;
        run();
        puts("");
    }
}
