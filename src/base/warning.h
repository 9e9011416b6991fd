/* warning.h - start-up warnings, given once per command. An inherited variable lists a hash of
 * each, so a child is silent about what its ancestors said, but not about a mistake of its own. */
#ifndef MMX_WARNING_H
#define MMX_WARNING_H
#include "base/text.h"

/* Prints the line on stderr, unless `environment` shows that it has been printed. */
void mmx_warn(char *const *environment, const struct mmx_text *line);

/* Adds this process's warnings to `environ`. Called from the constructor. */
void mmx_warnings_bequeath(void);

#endif
