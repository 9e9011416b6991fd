/* require.h - an assertion for hot loops, children and fuzzers. Each of Check's costs a write. */
#ifndef TEST_REQUIRE_H
#define TEST_REQUIRE_H
#include <stdio.h>
#include <stdlib.h>

#define require_or_say(condition, format, ...)                                                     \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: " format "\n", __FILE__, __LINE__, __VA_ARGS__), abort()))

#define require(condition) require_or_say(condition, "not true: %s", #condition)
#define require_equal(a, b)                                                                        \
    require_or_say((a) == (b), "%s is %zu, but %s is %zu", #a, (size_t)(a), #b, (size_t)(b))

#endif
