/* durable.h - files that outlive a crash. A failure is an error number, negated; errno is left
 * alone. */
#ifndef MMX_DURABLE_H
#define MMX_DURABLE_H
#include <errno.h>
#include <stddef.h>

/* The error for a directory, a device, a pipe, a descriptor's name or a draft's. */
#define MMX_NOT_A_FILE EINVAL

typedef int mmx_durable_writer(int descriptor, const void *contents);

/* Makes `path`, or the file that it is a symbolic link to, hold what `writer` writes, and returns 0
 * once that is on the disk. Until then it is the old file, whole. Writers of one path take turns.
 */
int mmx_durable_replace(const char *path, mmx_durable_writer *writer, const void *contents);
/* Returns 0. A limit on the size of files raises no signal. */
int mmx_durable_write(int descriptor, size_t offset, const void *bytes, size_t size);

/* A descriptor for reading a regular file, for mmx_file_close. */
int mmx_durable_open(const char *path, size_t *size);
/* How many bytes it read: fewer only at the end of the file. */
long mmx_durable_read(int descriptor, void *buffer, size_t size);

#endif
