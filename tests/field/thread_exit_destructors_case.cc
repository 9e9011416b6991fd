/* Users saw crashes, or a leak per thread, when destructors allocated after the allocator's own
 * thread clean-up. thread_local destructors and every round of key destructors allocate here;
 * 2000 such threads may add at most 8 MiB. */
#include "field/case.h"
#include <climits>

static pthread_key_t key;
static thread_local int rounds;

static void work() {
    free_chain(make_chain(32 * KIB, 16, 2 * KIB));
}

class Late {
    char *held = grab(300);

  public:
    ~Late() {
        free(held);
        work();
    }
};

static void key_destructor(void *held) {
    free(held);
    work();
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) pthread_setspecific(key, grab(200));
}

static void *busy(void *block) {
    static thread_local Late late;
    pthread_setspecific(key, block);
    return nullptr;
}

/* This one makes its first allocator call from a destructor. */
static void *quiet(void *block) {
    pthread_setspecific(key, block);
    return nullptr;
}

static void threads(int n) {
    for (int i = 0; i < n; i++)
        pthread_join(start_thread(i % 2 ? busy : quiet, (long)grab(200)), nullptr);
}

int main() {
    work(); /* any key of the allocator's now precedes ours */
    require(pthread_key_create(&key, key_destructor) == 0, "pthread_key_create");
    threads(100);
    long base = rss_bytes(), grown = 0, done = 0;
    for (; done < 2000 && grown <= 64 * MIB; done += 50) { /* stop early on a gross leak */
        threads(50);
        grown = rss_bytes() - base;
    }
    return verdict(grown <= 8 * MIB, "%ld threads added %ld KiB (limit 8192)", done, grown / KIB);
}
