/* survey.h - the exact figures: lays the ledger over what the kernel says is resident. */
#ifndef MMX_SURVEY_H
#define MMX_SURVEY_H
#include "report/snapshot.h"

/* Fills in the totals, the exact figures and any map. Takes no lock, and reads no block. */
void mmx_survey(struct mmx_snapshot *snapshot);

#endif
