/* Collects the primes below 100,000. */
#include <mmx.h>
#include <stdio.h>

static bool is_prime(int number, const struct mmx_array *primes) {
    const int *known = primes->items;
    for (size_t i = 0; i < primes->count && known[i] * known[i] <= number; i++)
        if (number % known[i] == 0) return false;
    return true;
}

int main(void) {
    struct mmx_array *primes =
        mmx_array_create(&(struct mmx_array_options){.name = "primes", .item_size = sizeof(int)});
    if (!primes) return 1;
    for (int number = 2; number < 100000; number++)
        if (is_prime(number, primes) && !MMX_ARRAY_PUSH(primes, int, number)) return 1;
    printf("%zu primes, the last %d\n", primes->count,
           *(int *)mmx_array_at(primes, primes->count - 1));
    mmx_array_destroy(primes);
    return 0;
}
