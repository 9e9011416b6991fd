/* leaks.h - tells the blocks that are lost from those that can still be reached. */
#ifndef MMX_TRACING_LEAKS_H
#define MMX_TRACING_LEAKS_H

/* Makes reports list them, as MMX_LEAKS asks. */
void mmx_leaks_start(void);

#endif
