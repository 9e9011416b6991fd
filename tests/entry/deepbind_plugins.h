/* deepbind_plugins.h - what deepbind_test.c finds in its plugins. */
#ifndef TEST_DEEPBIND_PLUGINS_H
#define TEST_DEEPBIND_PLUGINS_H
#ifdef __cplusplus
extern "C" {
#endif

/* In the C and the C++ plugin: frees a string from malloc, and returns a copy from malloc. */
typedef char *trade_function(char *text);
trade_function plugin_trade;

/* In the opener: calls `open`, which is the host's dlopen, from a library. */
typedef void *open_function(void *(*open)(const char *, int), const char *name, int flags);
open_function plugin_open;

#ifdef __cplusplus
}
#endif
#endif
