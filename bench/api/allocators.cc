// allocators [pools|shared|regions|containers|latency]...
// Times pools, regions and the real-time heap beside their peers, and prints Markdown tables.
// SEED=N draws other sizes and counts for the pools and regions, and other random orders.
#include "allocators_peers.h"
#include <algorithm>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <numeric>
#include <random>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <unordered_map>

namespace {
constexpr int rounds = 7;
constexpr size_t calls_per_round = 2'000'000;

unsigned seed;
size_t draw(size_t low, size_t high) {
    static std::mt19937_64 generator(seed);
    return low + generator() % (high - low + 1);
}

// The figure itself, or with a seed anything from half to twice that.
size_t vary(size_t figure, size_t step = 1) {
    return seed ? (draw(figure / 2, figure * 2) + step - 1) / step * step : figure;
}

double now_ns() {
    std::chrono::duration<double, std::nano> time =
        std::chrono::steady_clock::now().time_since_epoch();
    return time.count();
}

// Writes to the block, and keeps the compiler from holding an allocator's state in registers.
inline void *use(void *block) {
    *static_cast<char *>(block) = 1;
    asm volatile("" : : "r"(block) : "memory");
    return block;
}

// Nanoseconds for each of the `calls` blocks that `work` makes, once it has been warmed up.
template <class Work> double time_each(size_t calls, Work work, size_t total = calls_per_round) {
    size_t repeats = std::max<size_t>(total / calls, 1);
    work();
    double start = now_ns();
    for (size_t i = 0; i < repeats; i++) work();
    return (now_ns() - start) / double(repeats * calls);
}

void print_head(const std::vector<const char *> &titles) {
    printf("\n|");
    for (const char *title : titles) printf(" %s |", title);
    printf("\n|---|");
    for (size_t i = 1; i < titles.size(); i++) printf("--:|");
    printf("\n");
}

// Runs the candidates in turn, and prints each one's median and its ratio to the first one's.
void print_row(const std::string &title, const std::vector<std::function<double()>> &candidates) {
    std::vector<std::vector<double>> times(candidates.size());
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < candidates.size(); i++) times[i].push_back(candidates[i]());
    printf("| %s |", title.c_str());
    for (auto &own : times) {
        std::sort(own.begin(), own.end());
        printf(" %.*f", own[rounds / 2] < 10 ? 2 : 1, own[rounds / 2]);
        if (&own != &times[0]) printf(" (%.1fx)", own[rounds / 2] / times[0][rounds / 2]);
        printf(" |");
    }
    printf("\n");
    fflush(stdout);
}

template <class... Allocators, class Workload>
void compare(const std::string &title, const Workload &workload) {
    print_row(title, {[&] { return workload.template run<Allocators>(); }...});
}

std::string blocks_of(size_t count, size_t size) {
    return std::to_string(count) + " x " + std::to_string(size) + " B";
}

std::vector<uint32_t> in_order(size_t count) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

std::vector<uint32_t> shuffled(size_t count) {
    std::vector<uint32_t> order = in_order(count);
    for (size_t i = count; --i;) std::swap(order[i], order[draw(0, i)]);
    return order;
}

// Of `count` live objects, frees some in the given order, `burst` at a time, and makes them again.
struct Replace {
    size_t size, count, burst;
    std::vector<uint32_t> order;

    template <class Allocator> __attribute__((noinline)) double run_on(Allocator &allocator) const {
        std::vector<void *> live(count);
        for (void *&object : live) object = use(allocator.take(size));
        size_t calls = count / burst * burst;
        double time = time_each(
            calls,
            [&, objects = live.data(), bytes = size, step = burst] {
                const uint32_t *at = order.data(), *end = at + calls;
                for (; step == 1 && at < end; at++) {
                    allocator.give(objects[*at], bytes);
                    objects[*at] = use(allocator.take(bytes));
                }
                for (; at < end; at += step) {
                    for (size_t i = 0; i < step; i++) allocator.give(objects[at[i]], bytes);
                    for (size_t i = 0; i < step; i++) objects[at[i]] = use(allocator.take(bytes));
                }
            },
            calls_per_round / 4);
        for (void *object : live) allocator.give(object, size);
        return time;
    }

    template <class Allocator> double run() const {
        Allocator allocator(size);
        return run_on(allocator);
    }
};

void pools() {
    print_head({"Free and allocate, ns", "`mmx_pool`", "`malloc`", "pmr unsynchronized"});
    for (auto [count, size] :
         {std::pair<size_t, size_t>{1000, 16}, {1000, 256}, {1000, 16384}, {500'000, 48}}) {
        count = vary(count), size = vary(size, 8);
        auto row = [&, count = count, size = size](const char *how, size_t burst, auto order) {
            compare<Pool<false>, Malloc, PmrUnsynchronized>(
                blocks_of(count, size) + ", " + how, Replace{size, count, burst, order(count)});
        };
        row("all in order", count, in_order);
        row("half at random", count / 2, shuffled);
        row("one at a time", 1, shuffled);
    }
}

// Runs both at once on two processors. The scheduler would often run them in turn on one.
template <class First, class Second> void in_parallel(First first, Second second) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::atomic<int> started = 0;
    auto pinned = [&](int rank, auto work) {
        cpu_set_t own;
        CPU_ZERO(&own);
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed) && rank-- == 0) CPU_SET(cpu, &own);
        sched_setaffinity(0, sizeof own, &own);
        for (started++; started < 2;) std::this_thread::yield();
        work();
    };
    std::thread one([&] { pinned(0, first); }), other([&] { pinned(1, second); });
    one.join();
    other.join();
}

struct InTwoThreads {
    Replace each;

    template <class Allocator> double run() const {
        Allocator allocator(each.size);
        double time = 0, other_time = 0;
        in_parallel([&] { time = each.run_on(allocator); },
                    [&] { other_time = each.run_on(allocator); });
        return (time + other_time) / 2;
    }
};

// One thread allocates, and passes trays of objects to another that frees them.
struct HandOver {
    size_t size;
    static constexpr size_t tray_objects = 1024, trays = 8;
    static constexpr double least_ns = 5e6;

    template <class Allocator> double run() const {
        Allocator allocator(size);
        std::vector<void *> objects(trays * tray_objects);
        alignas(128) std::atomic<size_t> filled = 0, emptied = 0, passes = SIZE_MAX;
        double time = 0;
        auto produce = [&] {
            double start = now_ns();
            for (size_t pass = 0; pass < passes; filled = ++pass) {
                while (pass - emptied == trays) std::this_thread::yield();
                for (size_t i = 0; i < tray_objects; i++)
                    objects[pass % trays * tray_objects + i] = use(allocator.take(size));
                time = now_ns() - start;
                if (pass >= 2 * trays && time >= least_ns) passes = pass + 1;
            }
        };
        auto consume = [&] {
            for (size_t pass = 0; pass < passes; emptied = ++pass) {
                while (filled == pass) std::this_thread::yield();
                for (size_t i = 0; i < tray_objects; i++)
                    allocator.give(objects[pass % trays * tray_objects + i], size);
            }
        };
        in_parallel(produce, consume);
        return time / double(passes * tray_objects);
    }
};

void shared() {
    print_head({"Free and allocate, ns", "shared `mmx_pool`", "`malloc`", "pmr synchronized",
                "shared, with a capacity"});
    auto row = [](const std::string &title, const auto &workload) {
        compare<Pool<true>, Malloc, PmrSynchronized, Pool<true, 10240>>(title, workload);
    };
    size_t count = vary(1000), size = vary(64, 8);
    std::string each = "Two threads, each " + blocks_of(count, size);
    row(each + ", all in order", InTwoThreads{{size, count, count, in_order(count)}});
    row(each + ", one at a time", InTwoThreads{{size, count, 1, shuffled(count)}});
    size_t large = vary(16384, 8);
    row("Two threads, each " + blocks_of(count / 4, large) + ", all in order",
        InTwoThreads{{large, count / 4, count / 4, in_order(count / 4)}});
    row("One thread allocates " + std::to_string(size) + " B, the other frees", HandOver{size});
}

enum class Life { kept, fresh, on_stack };

// Makes blocks of the given sizes, and frees them all.
template <size_t align, Life life> class Fill {
    std::vector<uint32_t> sizes;

  public:
    Fill(size_t count, size_t least, size_t most) : sizes(count) {
        for (uint32_t &size : sizes) size = uint32_t(draw(least, most));
    }

    template <class Allocator> void fill(Allocator &allocator) const {
        for (uint32_t size : sizes) use(allocator.take(size, align));
    }

    template <class Allocator> __attribute__((noinline)) double run() const {
        size_t total = sizes[0] > 1000 ? calls_per_round / 20 : calls_per_round;
        if constexpr (life == Life::kept) {
            Allocator allocator;
            return time_each(
                sizes.size(), [&] { fill(allocator), allocator.reset(); }, total);
        }
        return time_each(
            sizes.size(),
            [&] {
                alignas(16) char buffer[4096];
                auto allocator =
                    life == Life::fresh ? Allocator() : Allocator(buffer, sizeof buffer);
                fill(allocator);
            },
            total);
    }
};

template <size_t align, Life life>
void region_row(size_t count, size_t least, size_t most, const char *how) {
    count = std::min(vary(count), std::size(MallocAsRegion::blocks));
    most = vary(most), least = std::min(least, most);
    compare<Region, Monotonic, Obstack, PmrPoolAsRegion, MallocAsRegion, RoutedMalloc>(
        std::to_string(count) + " x " + std::to_string(least) + " to " + std::to_string(most) +
            " B, " + how,
        Fill<align, life>(count, least, most));
}

void regions() {
    print_head({"Allocate and free all, ns a block", "`mmx_region`", "pmr monotonic", "obstack",
                "pmr unsynchronized", "`malloc`", "routed `malloc`"});
    region_row<16, Life::kept>(1000, 8, 64, "reset");
    region_row<8, Life::kept>(1000, 8, 64, "aligned to 8, reset");
    region_row<1, Life::kept>(1000, 2, 24, "unaligned, reset");
    region_row<16, Life::kept>(500'000, 8, 128, "reset");
    region_row<16, Life::kept>(1000, 4096, 32768, "reset");
    region_row<16, Life::fresh>(1000, 8, 64, "new region");
    region_row<16, Life::fresh>(500'000, 8, 128, "new region");
    region_row<16, Life::on_stack>(30, 8, 64, "new region on the stack");
}

template <class Allocator> struct List : std::list<int, Allocator> {
    using std::list<int, Allocator>::list;
    void add(int key) {
        this->push_back(key);
    }
};

template <class Allocator> struct Map {
    explicit Map(Allocator allocator) : map(allocator) {}
    void add(int key) {
        map.emplace(key, key);
    }

  private:
    using Node = std::pair<const int, int>;
    std::unordered_map<int, int, std::hash<int>, std::equal_to<>,
                       typename std::allocator_traits<Allocator>::template rebind_alloc<Node>>
        map;
};

template <template <class> class Container> void container_row(const char *title) {
    static constexpr int count = 10'000;
    auto build = [](auto allocator, auto afterwards) {
        return time_each(count, [&] {
            {
                Container<decltype(allocator)> container(allocator);
                for (int key = 0; key < count; key++) container.add(key);
            }
            afterwards();
        });
    };
    auto nothing = [] {};
    using Polymorphic = std::pmr::polymorphic_allocator<int>;
    mmx::pool_resource pool;
    mmx::region_resource region;
    std::pmr::unsynchronized_pool_resource unsynchronized;
    std::pmr::monotonic_buffer_resource monotonic;
    print_row(title,
              {[&] { return build(mmx::pool_allocator<int>(&pool), nothing); },
               [&] { return build(Polymorphic(&pool), nothing); },
               [&] { return build(Polymorphic(&unsynchronized), nothing); },
               [&] { return build(mmx::region_allocator<int>(&region), [&] { region.reset(); }); },
               [&] { return build(Polymorphic(&region), [&] { region.reset(); }); },
               [&] { return build(Polymorphic(&monotonic), [&] { monotonic.release(); }); },
               [&] { return build(std::allocator<int>(), nothing); }});
}

void containers() {
    print_head({"Build and destroy, ns an element", "`pool_allocator`", "`pool_resource`",
                "pmr unsynchronized", "`region_allocator`", "`region_resource`", "pmr monotonic",
                "`std::allocator`"});
    container_row<List>("`list`, 10,000");
    container_row<Map>("`unordered_map`, 10,000");
}

struct RealtimeRegion : Region {
    explicit RealtimeRegion(size_t bytes) : Region(nullptr, bytes, true) {}
    void *take(size_t size) {
        return Region::take(size, MMX_REGION_ALIGN);
    }
    void give(void * /*block*/, size_t /*size*/) {}
};

// Frees and replaces random blocks, from an empty start, and times every call. The same calls are
// made in several processes, and each call's least time counts: that removes interrupts, which
// strike at random, and keeps all that the allocator itself does.
class Latency {
    std::vector<uint32_t> slot_at, size_at;

  public:
    static constexpr size_t slots = 20'000, steps = 200'000, runs = 5;

    Latency(size_t least, size_t most) : slot_at(steps), size_at(steps) {
        for (uint32_t &slot : slot_at) slot = uint32_t(draw(0, slots - 1));
        for (uint32_t &size : size_at)
            size = uint32_t(draw(least, std::max(least, most >> draw(0, 9))));
    }

    static long faults() {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_minflt + usage.ru_majflt;
    }

    // Two times for each step, and then the count of page faults.
    template <class Allocator> std::vector<float> measure(size_t argument) const {
        std::vector<float> times(2 * steps + 1, 1);
        std::vector<std::pair<void *, size_t>> live(slots);
        Allocator allocator(argument);
        now_ns();
        long faults_before = faults();
        for (size_t i = 0; i < steps; i++) {
            auto &[block, size] = live[slot_at[i]];
            double start = now_ns();
            if (block) allocator.give(block, size);
            double middle = now_ns();
            block = use(allocator.take(size = size_at[i]));
            times[2 * i + 1] = float(now_ns() - middle);
            times[2 * i] = float(middle - start);
        }
        times.back() = float(faults() - faults_before);
        return times;
    }

    template <class Allocator> void print(const char *title, size_t argument) const {
        std::vector<float> least(2 * steps + 1, 1e18F), times(least.size());
        for (size_t run = 0; run < runs; run++) {
            FILE *file = tmpfile();
            if (fork() == 0) {
                mmx_stats_trim();
                times = measure<Allocator>(argument);
                fwrite(times.data(), sizeof(float), times.size(), file);
                _exit(fclose(file));
            }
            wait(nullptr);
            rewind(file);
            if (fread(times.data(), sizeof(float), times.size(), file) != times.size()) abort();
            fclose(file);
            for (size_t i = 0; i < times.size(); i++) least[i] = std::min(least[i], times[i]);
        }
        std::sort(least.begin(), least.end() - 1);
        printf("| %s | %.0f | %.0f | %.0f | %.0f |\n", title, least[steps],
               least[2 * steps - steps / 500], least[2 * steps - 1], least.back());
        fflush(stdout);
    }
};

struct Clock {
    explicit Clock(size_t /*size*/) {}
    void *take(size_t /*size*/) {
        return &byte;
    }
    void give(void * /*block*/, size_t /*size*/) {}

  private:
    char byte = 0;
};

void latency() {
    print_head({"One call, ns", "Median", "99.9%", "Worst", "Page faults"});
    Latency same(64, 64), mixed(16, 16384);
    same.print<Clock>("Nothing but the clock", 0);
    same.print<Pool<false, Latency::slots>>("64 B, real-time pool", 64);
    same.print<Pool<true, Latency::slots>>("64 B, shared real-time pool", 64);
    same.print<RealtimeRegion>("64 B, real-time region", 64 * Latency::steps);
    same.print<Malloc>("64 B, `malloc`", 0);
    same.print<PmrUnsynchronized>("64 B, pmr unsynchronized", 64);
    mixed.print<RealtimeHeap>("16 B to 16 KiB, real-time heap", 64 << 20);
    mixed.print<Malloc>("16 B to 16 KiB, `malloc`", 0);
    mixed.print<PmrUnsynchronized>("16 B to 16 KiB, pmr unsynchronized", 16384);
}
} // namespace

int main(int count, char **arguments) try {
    if (const char *text = getenv("SEED")) seed = unsigned(strtoul(text, nullptr, 10));
    const std::vector<std::pair<std::string, void (*)()>> tables = {{"pools", pools},
                                                                    {"regions", regions},
                                                                    {"containers", containers},
                                                                    {"latency", latency},
                                                                    {"shared", shared}};
    for (const auto &[name, print] : tables)
        if (count == 1 || std::count(arguments + 1, arguments + count, name)) print();
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
