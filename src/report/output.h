/* output.h - delivers a report to the stderr that the program started with, or to the file that
 * MMX_OUTPUT names. */
#ifndef MMX_OUTPUT_H
#define MMX_OUTPUT_H
#include "base/text.h"

/* Called before main. Makes the path absolute, in the environment too,
 * so that children in other directories agree; and warns if it cannot be written. `program` must
 * stay valid. Returns false if no report can be delivered. */
bool mmx_output_prepare(const char *program);

/* The path, if every process's report would replace that one file; or else NULL. */
const char *mmx_output_contested_file(void);

struct mmx_delivery {
    size_t number;  /* for %n */
    bool is_ending; /* the process, which may be in a sandbox */
    bool may_warn;  /* on stderr, of the first failure */
};

/* One thread at a time. */
void mmx_output_write(const struct mmx_text *report, struct mmx_delivery delivery);

#endif
