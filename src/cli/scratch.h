/* scratch.h - a private temporary folder, which is removed at exit. */
#ifndef MMX_CLI_SCRATCH_H
#define MMX_CLI_SCRATCH_H

/* Made at the first call. Absolute, and to hold only files. */
const char *cli_scratch_folder(void);

/* For a death that runs no exit handler. A later call to the above makes a new one. */
void cli_scratch_remove(void);

#endif
