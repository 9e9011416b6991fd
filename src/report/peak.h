/* peak.h - keeps the totals from the moment when the heap was largest. */
#ifndef MMX_PEAK_H
#define MMX_PEAK_H

/* Called after each slow-path allocation, from any thread, with no lock held. Two loads and two
 * compares, unless the heap has grown enough for a new snapshot. */
void mmx_peak_note(void);

#endif
