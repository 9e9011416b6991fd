/* Past the 32nd thread key, pthread_setspecific calls calloc: inside the allocator's first call on
 * a thread if its key came that late, or as that first call itself. glibc frees the same array
 * after the last destructor. 1000 such threads may add at most 4 MiB. */
#include "field/case.h"

static pthread_key_t keys[40];
static int made;

static void make_keys(void) {
    while (made < COUNT(keys) && pthread_key_create(&keys[made], NULL) == 0) made++;
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = make_keys;

static void *work(void *key_first) {
    pthread_key_t key = keys[COUNT(keys) - 1];
    if (!key_first) free(grab(100));
    pthread_setspecific(key, keys);
    free_chain(make_chain(64 * KIB, 16, 2 * KIB));
    if (pthread_getspecific(key) != keys) FAIL("a thread lost the value of its key");
    return NULL;
}

static void threads(long count) {
    for (long i = 0; i < count; i++) pthread_join(start_thread(work, i % 2), NULL);
}

int main(void) {
    require(made == COUNT(keys), ".preinit_array");
    threads(50);
    long base = rss_bytes();
    threads(1000);
    long grown = rss_bytes() - base;
    return verdict(grown <= 4 * MIB, "1000 threads added %ld KiB (limit 4096)", grown / KIB);
}
