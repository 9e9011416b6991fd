/* durable.h - files that outlive a crash. A failure is an error number, negated; errno is left
 * alone. */
#ifndef MMX_DURABLE_H
#define MMX_DURABLE_H
#include "base/text.h"
#include <errno.h>

/* The error for a directory, a device or a pipe. */
#define MMX_NOT_A_FILE EINVAL

/* Makes `path`, or the file that it is a symbolic link to, hold the parts, and returns 0 once they
 * are on the disk. Until then it is the old file, whole. Writers of one path take turns. */
int mmx_durable_replace(const char *path, const struct mmx_span *parts, size_t count);

/* A descriptor for reading a regular file, for mmx_file_close. */
int mmx_durable_open(const char *path, size_t *size);
/* How many bytes it read: fewer only at the end of the file. */
long mmx_durable_read(int descriptor, void *buffer, size_t size);

#endif
