#include "cli/preload.h"
#include "cli/message.h"
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits for "#!": see execve(2). */
enum { SCRIPT_LINE_BYTES = 256, SCRIPT_DEPTH = 4 };

char *cli_preloadable_path(const char *path) {
    if (access(path, F_OK) != 0)
        cli_fail("cannot find the library %s: %s", path, g_strerror(errno));
    /* Links stay as they are, so that the library keeps the name that its user knows. */
    g_autofree char *here = g_get_current_dir();
    char *absolute = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    if (strpbrk(absolute, " :"))
        cli_fail("LD_PRELOAD cannot name a path with a space or colon: %s", absolute);
    return absolute;
}

char *cli_find_library(const char *chosen) {
    if (chosen) return cli_preloadable_path(chosen);
    /* The build tree, an installation that may have been moved, and the configured place. */
    static const char *const places[] = {"../.libs/libmmx.so", "../lib/libmmx.so",
                                         LIBDIR "/libmmx.so"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : LIBDIR);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS)) return cli_preloadable_path(path);
    }
    cli_fail("cannot find libmmx.so near %s or in " LIBDIR "; name it with --library", folder);
}

char **cli_environment_with(const char *library) {
    char **environment = g_get_environ();
    environment = g_environ_unsetenv(environment, "_MMX_FIRST");
    environment = g_environ_unsetenv(environment, "_MMX_CHILDREN");
    if (!library) return environment;
    const char *others = g_getenv("LD_PRELOAD");
    g_autofree char *all = g_strjoin(":", library, others && *others ? others : NULL, NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", all, true);
}

void cli_environment_put(char ***environment, const char *entry, gboolean overwrite) {
    g_auto(GStrv) halves = g_strsplit(entry, "=", 2);
    const char *old = g_environ_getenv(*environment, halves[0]);
    /* To the library, an empty variable is an unset one. */
    *environment = g_environ_setenv(*environment, halves[0], halves[1], overwrite || !old || !*old);
}

static bool is_for_this_machine(const GElf_Ehdr *header) {
    extern const Elf64_Ehdr __ehdr_start; /* our own, from the linker */
    return header->e_machine == __ehdr_start.e_machine &&
           header->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS];
}

static bool has_loader(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP) return true;
    return false;
}

static bool exports(Elf *elf, const char *wanted) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), wanted) == 0)
                return true;
    }
    return false;
}

static const char *privilege_of(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid()) return "is set-user-ID";
    if (status.st_mode & S_ISGID && status.st_gid != getgid()) return "is set-group-ID";
    bool is_capable = getuid() && fgetxattr(descriptor, "security.capability", NULL, 0) > 0;
    return is_capable ? "has file capabilities" : NULL;
}

static const char *obstacle_in(int descriptor) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    const char *obstacle;
    if (!gelf_getehdr(elf, &header))
        obstacle = NULL;
    else if (!is_for_this_machine(&header))
        obstacle = "is for another architecture";
    else if (!has_loader(elf)) /* the loader itself can be run, and has none */
        obstacle = exports(elf, "_r_debug") ? NULL : "is statically linked";
    else
        obstacle = exports(elf, "malloc") ? "has a malloc of its own" : privilege_of(descriptor);
    elf_end(elf);
    return obstacle;
}

char *cli_preload_obstacle(const char *name) {
    g_autofree char *path = g_find_program_in_path(name);
    for (int depth = 0; path && depth <= SCRIPT_DEPTH; depth++) {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor < 0) break;
        char start[SCRIPT_LINE_BYTES] = "";
        bool is_script =
            read(descriptor, start, sizeof start - 1) > 0 && g_str_has_prefix(start, "#!");
        const char *obstacle = obstacle_in(descriptor);
        close(descriptor);
        if (obstacle) return g_strdup_printf("%s %s", path, obstacle);
        g_free(path);
        const char *interpreter = g_strchug(start + strlen("#!"));
        path = is_script ? g_strndup(interpreter, strcspn(interpreter, " \t\n")) : NULL;
    }
    return NULL;
}
