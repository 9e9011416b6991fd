/* preload.h - gets a library into a program, or says why that cannot be done. */
#ifndef MMX_CLI_PRELOAD_H
#define MMX_CLI_PRELOAD_H
#include <glib.h>

/* The absolute path of libmmx.so: `chosen`, or if that is NULL the one that belongs to this mmx. */
char *cli_find_library(const char *chosen);

/* Fails unless LD_PRELOAD can name the file. Returns its absolute path. */
char *cli_preloadable_path(const char *path);

/* Ours, for g_strfreev, with `library` (unless NULL) preloaded first, and as a new command. */
char **cli_environment_with(const char *library);

/* Sets a "NAME=value", or only gives it as a default. */
void cli_environment_put(char ***environment, const char *entry, gboolean overwrite);

/* Why the program that this name would run takes no preloaded malloc, as a sentence for g_free;
 * NULL if nothing in its file says so. */
char *cli_preload_obstacle(const char *name);

#endif
