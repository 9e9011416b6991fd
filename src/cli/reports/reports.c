/* A file is first cut into reports by its brackets. That applies the limits before jansson, which
 * needs many times a report's size in memory, has seen any of it. */
#include "cli/reports/reports.h"
#include "cli/reports/schema.h"
#include <errno.h>
#include <sys/stat.h>

/* docs/viewing.md states these. */
enum { FILE_MAX_MIB = 1024, REPORT_MAX_MIB = 256, MAX_MILLION_VALUES = 25, MAX_NESTING = 32 };

struct scanner {
    FILE *file;
    size_t file_bytes; /* so far */
    size_t line, report_line;
    GString *report;
};

static bool exceeds(size_t bytes, size_t mib) {
    return bytes > mib << 20;
}

static int next_byte(struct scanner *scanner) {
    int byte = exceeds(scanner->file_bytes++, FILE_MAX_MIB) ? EOF : getc_unlocked(scanner->file);
    scanner->line += byte == '\n';
    return byte;
}

/* Some editors put a byte order mark first. */
static int next_report_start(struct scanner *scanner) {
    int byte;
    do byte = next_byte(scanner);
    while (byte > 0 && strchr(" \t\r\n\xef\xbb\xbf", byte));
    scanner->report_line = scanner->line;
    return byte;
}

static char *explain_foreign(struct scanner *scanner, int first) {
    char start[8] = {(char)first};
    start[1 + fread(start + 1, 1, sizeof start - 2, scanner->file)] = '\0';
    const char *kind = g_str_has_prefix(start, "mmx: ")      ? "this is a text report"
                       : g_str_has_prefix(start, "\x1f\x8b") ? "the file is compressed"
                       : first == '['                        ? "this is a list; jq '.[]' unpacks it"
                                                             : "it does not start with {";
    return g_strdup_printf("not a JSON report of libmmx: %s", kind);
}

/* Follows the opening brace. */
static char *gather_report(struct scanner *scanner) {
    g_string_assign(scanner->report, "{");
    bool in_string = false, is_escaped = false;
    for (size_t depth = 1, values = 0; depth;) {
        int byte = next_byte(scanner);
        /* A process that died while writing leaves its line open, and the next one goes on. */
        if (byte == EOF || (byte == '\n' && in_string)) return g_strdup("the report is cut short");
        g_string_append_c(scanner->report, (char)byte);
        if (exceeds(scanner->report->len, REPORT_MAX_MIB))
            return g_strdup_printf("the report is over the limit of %d MiB", REPORT_MAX_MIB);
        if (in_string || byte == '"') {
            in_string ^= byte == '"' && !is_escaped;
            is_escaped = byte == '\\' && !is_escaped;
        } else if (byte == '}' || byte == ']') {
            depth--;
        } else if (byte == '{' || byte == '[' || byte == ',') {
            if (byte != ',' && ++depth > MAX_NESTING)
                return g_strdup_printf("nesting is over the limit of %d levels", MAX_NESTING);
            if (++values > (size_t)MAX_MILLION_VALUES * 1000000)
                return g_strdup_printf("the report is over the limit of %d million values",
                                       MAX_MILLION_VALUES);
        }
    }
    return NULL;
}

static char *visit_report(struct scanner *scanner, cli_report_visitor *visit, void *context) {
    json_error_t error;
    json_auto_t *report = json_loadb(scanner->report->str, scanner->report->len, 0, &error);
    if (!report) {
        scanner->report_line += (size_t)MAX(error.line, 1) - 1;
        return g_strdup_printf("not valid JSON: %s", error.text);
    }
    char *fault = cli_report_fault(report);
    if (!fault) visit(report, context);
    return fault;
}

char *cli_scan_reports(FILE *file, const char *name, cli_report_visitor *visit, void *context) {
    g_autoptr(GString) report = g_string_new(NULL);
    struct scanner scanner = {.file = file, .line = 1, .report = report};
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && exceeds((size_t)status.st_size, FILE_MAX_MIB))
        scanner.file_bytes = (size_t)status.st_size;

    g_autofree char *fault = NULL;
    for (int first; !fault && (first = next_report_start(&scanner)) != EOF;) {
        fault = first == '{' ? gather_report(&scanner) : explain_foreign(&scanner, first);
        if (!fault) fault = visit_report(&scanner, visit, context);
    }
    if (ferror(file)) return g_strdup_printf("%s: %s", name, g_strerror(errno));
    if (exceeds(scanner.file_bytes - 1, FILE_MAX_MIB))
        return g_strdup_printf("%s: the file is over the limit of %d MiB", name, FILE_MAX_MIB);
    if (fault) return g_strdup_printf("%s:%zu: %s", name, scanner.report_line, fault);
    return report->len ? NULL : g_strdup_printf("%s: the file is empty", name);
}

char *cli_read_reports(const char *path, cli_report_visitor *visit, void *context) {
    if (g_str_equal(path, "-")) return cli_scan_reports(stdin, "standard input", visit, context);
    FILE *file = fopen(path, "re");
    if (!file) return g_strdup_printf("%s: %s", path, g_strerror(errno));
    char *problem = cli_scan_reports(file, path, visit, context);
    fclose(file);
    return problem;
}
