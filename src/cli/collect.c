#include "cli/collect.h"
#include "cli/message.h"
#include "cli/preload.h"
#include "cli/scratch.h"
#include "cli/settings.h"
#include <dirent.h>

void cli_collect_prepare(char ***environment) {
    g_autofree char *output = cli_output_entry(cli_scratch_folder(), "/%p.json");
    cli_environment_put(environment, output, true);
    cli_environment_put(environment, "MMX_FORMAT=json", true);
}

/* Saves parsing what will be dropped. Inside a string, the quotes would be escaped. */
static bool is_checkpoint(const char *line, size_t length) {
    static const char mark[] = "\"reason\":\"checkpoint\"";
    return memmem(line, length, mark, strlen(mark));
}

static void visit_line(char *line, size_t length, cli_report_visitor *visit, void *context) {
    FILE *stream = fmemopen(line, length, "r");
    if (!stream) cli_fail("out of memory");
    g_autofree char *problem = cli_scan_reports(stream, "a process's report", visit, context);
    if (problem) cli_warn("%s", problem);
    fclose(stream);
}

/* A process that was killed while writing leaves a last line without its end. */
static void visit_file(const char *path, cli_report_visitor *visit, void *context) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
    if (!file) return cli_warn("%s", error->message);
    char *line = g_mapped_file_get_contents(file);
    char *last = line ? memrchr(line, '\n', g_mapped_file_get_length(file)) : NULL;
    for (char *end; last && line <= last; line = end + 1) {
        end = rawmemchr(line, '\n');
        if (end == last || !is_checkpoint(line, (size_t)(end - line)))
            visit_line(line, (size_t)(end - line), visit, context);
    }
}

void cli_collect(cli_report_visitor *visit, void *context) {
    g_autofree struct dirent **entries = NULL;
    for (int i = 0, count = scandir(cli_scratch_folder(), &entries, NULL, versionsort); i < count;
         i++) {
        g_autofree char *path = g_build_filename(cli_scratch_folder(), entries[i]->d_name, NULL);
        if (g_str_has_suffix(path, ".json")) visit_file(path, visit, context);
        g_free(entries[i]);
    }
    cli_scratch_remove();
}
