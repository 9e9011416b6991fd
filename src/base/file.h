/* file.h - descriptors and paths, without stdio. A failure is an error number, negated; errno is
 * left alone. */
#ifndef MMX_FILE_H
#define MMX_FILE_H
#include "base/text.h"
#include <stdbool.h>
#include <sys/types.h>

/* Tells a file from another that has taken over its descriptor. */
struct mmx_file_identity {
    bool known;
    dev_t device;
    ino_t inode;
};

/* Unknown if the descriptor is closed, or cannot have come through exec. */
struct mmx_file_identity mmx_file_identify_inherited(int descriptor);
bool mmx_file_is(int descriptor, struct mmx_file_identity identity);
/* A terminal, a pipe or a file open for appending, which children would inherit. */
bool mmx_file_is_like_log(int descriptor);

/* These return a descriptor that closes on exec. */
int mmx_file_duplicate(int descriptor);
int mmx_file_open_to_append(const char *path);
int mmx_file_open_to_read(const char *path);
void mmx_file_close(int descriptor);

/* Both add as much as fits, and return 0. The second is for a file of /proc that is made in one
 * piece, and saves a call. */
int mmx_file_read(const char *path, struct mmx_text *text);
int mmx_file_read_once(const char *path, struct mmx_text *text);

/* The whole of a plain file, until mmx_os_unmap. Empty if it cannot be had. */
struct mmx_span mmx_file_map(const char *path);

/* N for /dev/fd/N and the like; or else -1. */
int mmx_file_descriptor_named(const char *path);

/* False for devices, pipes and the names of open descriptors, which a rename would destroy. */
bool mmx_file_is_replaceable(const char *path);
/* Writes a new file at `temporary`, and renames it: a reader of `path` never sees a part. */
int mmx_file_replace(const char *path, const char *temporary, const struct mmx_text *text);

/* Returns 0 if the file could be appended to or created. Creates nothing. */
int mmx_file_check_writable(char *path);

/* Stores the working directory as a string, and returns 0. */
int mmx_file_working_directory(char *buffer, size_t capacity);

/* One write, unless the kernel takes only a part; returns 0. A closed pipe or a size limit raises
 * no signal. */
int mmx_file_write(int descriptor, const struct mmx_text *text);

/* The same for a process that is about to end and may be sandboxed. It leaves such a signal
 * blocked, because common filters forbid the call that would discard it. */
int mmx_file_write_last(int descriptor, const struct mmx_text *text);

#endif
