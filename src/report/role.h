/* role.h - one command, one report: decides whether this process gives one. Only for use before
 * main. */
#ifndef MMX_ROLE_H
#define MMX_ROLE_H
#include <stdbool.h>

/* Without its directory. Untrusted, and the program may overwrite it later. */
const char *mmx_role_program(void);

/* Whether this is the command's first process to load libmmx, before or after an exec. */
bool mmx_role_is_first(void);
/* The same, and the first says so in a variable that its descendants inherit. */
bool mmx_role_claim_first(void);

/* That variable's value, once there is one. It tells this command from any other. */
#define MMX_ROLE_MARK_BYTES 48
const char *mmx_role_mark_of_first(void);

/* Whether MMX_PROCS selects this process. */
bool mmx_role_reports(bool is_first);

#endif
