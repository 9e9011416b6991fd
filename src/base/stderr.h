/* stderr.h - where messages may go. Once a program has closed descriptor 2, its next file gets that
 * number, and a message there would damage its data. */
#ifndef MMX_STDERR_H
#define MMX_STDERR_H

/* Called at start-up, to note which file stderr is. */
void mmx_stderr_start(void);

/* Called as exit begins, because the program's exit handlers may close stderr. A copy made any
 * earlier would keep a pipe open after the program had closed it. */
void mmx_stderr_keep(void);

/* A descriptor of the stderr that the program started with, or -1. */
int mmx_stderr_first(void);

/* The same, but a log that the program has put there since is preferred. */
int mmx_stderr_or_log(void);

#endif
