/* role.h - one command, one report: decides whether this process gives one. Only for use before
 * main. */
#ifndef MMX_ROLE_H
#define MMX_ROLE_H
#include <stdbool.h>

/* Whether this is the command's first process to load libmmx, before or after an exec. The first
 * says so in a variable that its descendants inherit. */
bool mmx_role_claim_first(void);

/* Whether MMX_PROCS selects this process. */
bool mmx_role_reports(bool is_first, const char *program);

#endif
