/* environment.h - reads and extends the environment by hand: programs replace getenv, setenv and
 * putenv with their own, and bash's do not work before its main. */
#ifndef MMX_ENVIRONMENT_H
#define MMX_ENVIRONMENT_H
#include "base/text.h"

/* What follows `prefix`, such as "HOME=", in the first entry that starts so; or NULL. */
const char *mmx_environment_find(char *const *environment, const char *prefix);

/* Like putenv: `entry` itself becomes part of `environ`. It starts with `prefix`. Only for use
 * before main. */
void mmx_environment_put(const char *prefix, char *entry);

#endif
