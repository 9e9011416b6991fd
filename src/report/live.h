/* live.h - reports from a running program, for MMX_SIGNAL and MMX_INTERVAL. A thread of ours makes
 * them, so they come whether the program is idle or in the middle of malloc. */
#ifndef MMX_LIVE_H
#define MMX_LIVE_H

/* Does nothing unless the settings ask for them. Called by the only thread, before main or in a
 * forked child. May allocate. */
void mmx_live_reports_start(void);

#endif
