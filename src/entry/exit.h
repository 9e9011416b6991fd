/* exit.h - prints the report when the program ends. */
#ifndef MMX_EXIT_H
#define MMX_EXIT_H

/* Called once from the library's constructor, after the settings were read. May allocate. */
void mmx_exit_report_arm(void);

#endif
