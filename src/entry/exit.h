/* exit.h - checks the debug heap and prints the report when the program ends. */
#ifndef MMX_EXIT_H
#define MMX_EXIT_H

/* Called once from the library's constructor, in a process that will do either. May allocate. */
void mmx_exit_hooks_register(void);

#endif
