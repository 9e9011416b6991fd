/* The new contents go to a draft beside the file, which is then renamed. The draft's name is fixed,
 * so writers that are killed leave at most one. Its writer holds a lock on it, and whoever gets
 * that lock on another's draft knows it to be abandoned. */
#include "base/durable.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/syscall.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define DRAFT_ENDING ".mmx-draft"
#define ACL_ATTRIBUTE "system.posix_acl_access"
enum { LINKS_MAX = 40, ACL_MAX_BYTES = 4096 };
/* Spelt out, since musl ships no <linux/magic.h>. */
enum { PROC_MAGIC = 0x9fa0 };
/* How long another user's new draft may stay private. */
enum { PRIVATE_DRAFT_WAIT_MS = 10, PRIVATE_DRAFT_WAITS_MAX = 100 };

struct target {
    int folder;
    char name[NAME_MAX + 2];
    char draft[NAME_MAX + 1];
    bool exists;
    struct stat status;
};

static int look_at(int folder, const char *name, struct stat *status) {
    return (int)mmx_syscall(SYS_newfstatat, folder, name, status, AT_SYMLINK_NOFOLLOW);
}

static int enter_folder(struct target *target, const char *path, int flags) {
    int folder =
        (int)mmx_syscall(SYS_openat, target->folder, path, flags | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return folder;
    if (target->folder != AT_FDCWD) mmx_file_close(target->folder);
    target->folder = folder;
    return 0;
}

/* Moves the target to a path, which it cuts up, from its present folder. */
static int move_to(struct target *target, char *path) {
    char *name = path;
    for (char *at = path; *at; at++)
        if (*at == '/') name = at + 1;
    if (!*name) return name == path ? -ENOENT : -EISDIR;
    struct mmx_text copy = mmx_text_in(target->name, sizeof target->name);
    mmx_text_add(&copy, "%s", name);
    if (mmx_text_is_full(&copy)) return -ENAMETOOLONG;
    *name = '\0';
    return enter_folder(target, name == path ? "." : path, O_PATH);
}

/* The kernel's rule for links and files in a folder like /tmp, which following them by hand and
 * renaming would get around. */
static bool may_be_planted(const struct target *target, uid_t owner) {
    struct stat folder;
    if (mmx_syscall(SYS_fstat, target->folder, &folder) < 0) return true;
    return folder.st_mode & S_ISVTX && folder.st_mode & S_IWOTH && owner != folder.st_uid &&
           owner != (uid_t)mmx_syscall(SYS_geteuid);
}

/* A link such as /dev/fd/3 stands for an open file. Its text may be no path, or another file's. */
static bool is_in_proc(const struct target *target) {
    struct statfs system;
    return mmx_syscall(SYS_fstatfs, target->folder, &system) == 0 && system.f_type == PROC_MAGIC;
}

/* Renaming asks only for the right to write the folder. */
static int check_writable(const struct target *target) {
    int saved_errno = errno;
    int result = faccessat(target->folder, target->name, W_OK, AT_EACCESS) == 0 ? 0 : -errno;
    errno = saved_errno;
    return result == -EACCES ? result : 0;
}

static int find_target(struct target *target, const char *path) {
    char buffer[PATH_MAX + 1];
    struct mmx_text copy = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&copy, "%s", path);
    if (mmx_text_is_full(&copy)) return -ENAMETOOLONG;
    for (int links = 0; links <= LINKS_MAX; links++) {
        int result = move_to(target, buffer);
        if (result < 0) return result;
        result = look_at(target->folder, target->name, &target->status);
        target->exists = result == 0;
        if (!target->exists) return result == -ENOENT ? 0 : result;
        if (may_be_planted(target, target->status.st_uid)) return -EACCES;
        if (S_ISREG(target->status.st_mode)) return check_writable(target);
        if (!S_ISLNK(target->status.st_mode) || is_in_proc(target))
            return S_ISDIR(target->status.st_mode) ? -EISDIR : -MMX_NOT_A_FILE;
        long length = mmx_syscall(SYS_readlinkat, target->folder, target->name, buffer, PATH_MAX);
        if (length < 0) return (int)length;
        buffer[length] = '\0';
    }
    return -ELOOP;
}

/* Long names may share a draft, and then only take turns. A file with a draft's name is refused,
 * since saving another would remove it. */
static int name_draft(struct target *target) {
    struct mmx_text draft = mmx_text_in(target->draft, sizeof target->draft);
    struct mmx_span name = mmx_span_of(target->name);
    size_t ending = sizeof DRAFT_ENDING - 1;
    if (name.length > ending && strcmp(name.start + name.length - ending, DRAFT_ENDING) == 0)
        return -MMX_NOT_A_FILE;
    if (name.length > NAME_MAX - sizeof DRAFT_ENDING) name.length = NAME_MAX - sizeof DRAFT_ENDING;
    mmx_text_add_span(&draft, name);
    mmx_text_add(&draft, DRAFT_ENDING);
    return 0;
}

/* A child that another thread forked meanwhile would keep the lock. */
static void unlock_and_close(int descriptor) {
    (void)mmx_syscall(SYS_flock, descriptor, LOCK_UN);
    mmx_file_close(descriptor);
}

/* 1 if the descriptor is still the draft once it is locked, and 0 if not. */
static int lock_draft(const struct target *target, int descriptor) {
    long result;
    do result = mmx_syscall(SYS_flock, descriptor, LOCK_EX);
    while (result == -EINTR);
    struct stat named = {0};
    if (result == 0) result = look_at(target->folder, target->draft, &named);
    if (result < 0) return result == -ENOENT ? 0 : (int)result;
    return mmx_file_is(descriptor, (struct mmx_file_identity){true, named.st_dev, named.st_ino});
}

static int open_draft(const struct target *target, int flags) {
    return (int)mmx_syscall(SYS_openat, target->folder, target->draft,
                            flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY,
                            target->exists ? 0600 : 0666);
}

static int remove_draft(const struct target *target) {
    return (int)mmx_syscall(SYS_unlinkat, target->folder, target->draft, 0);
}

/* NFS locks only what is open for writing. Another user's draft is private until it has been given
 * the file's rights, and may then be only readable. */
static int open_other_draft(const struct target *target) {
    for (int waits = 0;; waits++) {
        int other = open_draft(target, O_WRONLY);
        if (other == -EACCES) other = open_draft(target, O_RDONLY);
        if (other != -EACCES || waits == PRIVATE_DRAFT_WAITS_MAX) return other;
        mmx_clock_sleep_ms(PRIVATE_DRAFT_WAIT_MS);
    }
}

/* Waits for the writer of an existing draft, or removes it if there is none. */
static int outlast_other_draft(const struct target *target) {
    struct stat status;
    if (look_at(target->folder, target->draft, &status) == 0 &&
        may_be_planted(target, status.st_uid))
        return -EACCES;
    int other = open_other_draft(target);
    if (other < 0) return other == -ENOENT ? 0 : other;
    int result = lock_draft(target, other);
    if (result == 1) result = remove_draft(target);
    unlock_and_close(other);
    return result;
}

/* A locked draft that this call has made. */
static int make_draft(const struct target *target) {
    for (int result = 0;;) {
        int draft = open_draft(target, O_WRONLY | O_CREAT | O_EXCL);
        if (draft < 0) {
            result = draft == -EEXIST ? outlast_other_draft(target) : draft;
        } else {
            if ((result = lock_draft(target, draft)) == 1) return draft;
            unlock_and_close(draft);
        }
        if (result < 0) return result;
    }
}

/* Also drops a list that the draft inherited from its folder. */
static bool copy_acl(const struct target *target, int draft) {
    int old = (int)mmx_syscall(SYS_openat, target->folder, target->name,
                               O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (old < 0) return false;
    char acl[ACL_MAX_BYTES];
    long result = mmx_syscall(SYS_fgetxattr, old, ACL_ATTRIBUTE, acl, sizeof acl);
    mmx_file_close(old);
    if (result >= 0) return mmx_syscall(SYS_fsetxattr, draft, ACL_ATTRIBUTE, acl, result, 0) == 0;
    if (result == -ENODATA) result = mmx_syscall(SYS_fremovexattr, draft, ACL_ATTRIBUTE);
    return result == 0 || result == -ENODATA || result == -EOPNOTSUPP;
}

/* The group's bits are also the mask of an access control list. If either cannot be kept, they must
 * not pass to others. */
static void copy_rights(const struct target *target, int draft) {
    const struct stat *old = &target->status;
    bool has_group = mmx_syscall(SYS_fchown, draft, old->st_uid, old->st_gid) == 0 ||
                     mmx_syscall(SYS_fchown, draft, -1, old->st_gid) == 0;
    mode_t kept = has_group && copy_acl(target, draft) ? 0777 : 0707;
    (void)mmx_syscall(SYS_fchmod, draft, old->st_mode & kept);
}

int mmx_durable_write(int descriptor, size_t offset, const void *bytes, size_t size) {
    long result = mmx_syscall(SYS_lseek, descriptor, offset, SEEK_SET);
    if (result < 0) return (int)result;
    return mmx_file_write(descriptor, &(struct mmx_text){(char *)bytes, size + 1, size});
}

static int replace(const struct target *target, mmx_durable_writer *writer, const void *contents) {
    int draft = make_draft(target);
    if (draft < 0) return draft;
    if (target->exists) copy_rights(target, draft);
    int result = writer(draft, contents);
    if (result == 0) result = (int)mmx_syscall(SYS_fsync, draft);
    if (result == 0)
        result = (int)mmx_syscall(SYS_renameat, target->folder, target->draft, target->folder,
                                  target->name);
    if (result < 0) remove_draft(target);
    unlock_and_close(draft);
    if (result < 0) return result;
    result = (int)mmx_syscall(SYS_fsync, target->folder);
    return result == -EINVAL ? 0 : result; /* some file systems cannot sync a folder */
}

int mmx_durable_replace(const char *path, mmx_durable_writer *writer, const void *contents) {
    struct target target = {.folder = AT_FDCWD};
    int result = find_target(&target, path);
    if (result == 0) result = name_draft(&target);
    if (result == 0) result = enter_folder(&target, ".", O_RDONLY); /* to sync it */
    if (result == 0) result = replace(&target, writer, contents);
    if (target.folder != AT_FDCWD) mmx_file_close(target.folder);
    return result;
}

int mmx_durable_open(const char *path, size_t *size) {
    /* Looks first, since merely opening a device can have effects. */
    struct stat status;
    int result = (int)mmx_syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    if (result < 0) return result;
    if (!S_ISREG(status.st_mode)) return -MMX_NOT_A_FILE;
    int descriptor = mmx_file_open_to_read(path);
    if (descriptor < 0) return descriptor;
    result = (int)mmx_syscall(SYS_fstat, descriptor, &status);
    *size = (size_t)status.st_size;
    if (result < 0) mmx_file_close(descriptor);
    return result < 0 ? result : descriptor;
}

long mmx_durable_read(int descriptor, void *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        long got = mmx_syscall(SYS_read, descriptor, (char *)buffer + done, size - done);
        if (got == 0) break;
        if (got < 0 && got != -EINTR) return got;
        if (got > 0) done += (size_t)got;
    }
    return (long)done;
}
