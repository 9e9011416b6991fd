/* One object on one line. Stored reports must open in every later release, so a member is never
 * removed, renamed or given another meaning: see docs/formats.md. */
#include "base/bits.h"
#include "base/os.h"
#include "base/stack/object_file.h"
#include "report/formats/formats.h"
#include "report/formats/prose.h"
#include "report/formats/quoting.h"
#include "report/profile/blame.h"
#include "report/timeline.h"

enum { FORMAT_VERSION = 1 };
/* The most that a reader who holds numbers as doubles gets right. */
#define NUMBER_MAX (((size_t)1 << 53) - 1)

/* Starts a member, or with no name an element. */
static void begin(struct mmx_text *json, const char *name) {
    char before = json->length ? json->bytes[json->length - 1] : '[';
    if (before != '{' && before != '[') mmx_text_add_char(json, ',');
    if (name) mmx_text_add(json, "\"%s\":", name);
}

static void add_raw(struct mmx_text *json, const char *name, const char *raw) {
    begin(json, name);
    mmx_text_add(json, "%s", raw);
}

static void end(struct mmx_text *json, const char *brackets) {
    mmx_text_add(json, "%s", brackets);
}

static void add_number(struct mmx_text *json, const char *name, size_t number) {
    begin(json, name);
    mmx_text_add(json, "%zu", mmx_min(number, NUMBER_MAX));
}

static void add_number_unless(struct mmx_text *json, const char *name, size_t number, size_t none) {
    number == none ? add_raw(json, name, "null") : add_number(json, name, number);
}

static void add_flag(struct mmx_text *json, const char *name, bool flag) {
    add_raw(json, name, flag ? "true" : "false");
}

static void add_string(struct mmx_text *json, const char *name, struct mmx_span string) {
    begin(json, name);
    mmx_add_json_string(json, string);
}

static void add_word(struct mmx_text *json, const char *name, unsigned meaning,
                     const char *vocabulary) {
    add_string(json, name, mmx_spelling_of((int)meaning, vocabulary));
}

static void add_address(struct mmx_text *json, const char *name, size_t address) {
    begin(json, name);
    mmx_text_add(json, "\"0x%zx\"", address);
}

static void add_command(struct mmx_text *json, const struct mmx_origin *origin) {
    const char *at = origin->command.start, *command_end = at + origin->command.length;
    add_raw(json, "command", "[");
    if (!origin->command.length) add_string(json, NULL, mmx_span_of(origin->program));
    for (; at < command_end; at += mmx_span_of(at).length + 1)
        add_string(json, NULL, mmx_span_of(at));
    end(json, "]");
    if (origin->is_command_cut || !origin->command.length) add_flag(json, "command_is_cut", true);
}

static void add_settings(struct mmx_text *json, const struct mmx_settings *settings) {
    add_raw(json, "settings", "{");
    add_word(json, "strategy", settings->strategy, MMX_STRATEGY_NAMES);
    add_number(json, "align", settings->align_bytes);
    add_string(json, "step", mmx_span_of(mmx_step_cell(settings).text));
    add_number(json, "small_max", settings->small_max_bytes);
    add_number_unless(json, "limit", settings->limit_bytes, MMX_NEVER);
    add_number(json, "cache_max", settings->cache_max_bytes);
    add_number_unless(json, "release_ms", settings->release_ms, MMX_NEVER);
    add_word(json, "hugepages", settings->huge_pages, MMX_HUGE_NAMES);
    add_word(json, "stats", settings->stats, MMX_STATS_NAMES);
    add_number_unless(json, "profile", settings->profile_bytes, 0);
    end(json, "}");
}

static void add_calls(struct mmx_text *json, struct mmx_calls calls) {
    add_raw(json, "calls", "{");
    add_number(json, "allocations", calls.allocations);
    add_number(json, "reallocations", calls.reallocations);
    add_number(json, "frees", calls.frees);
    add_number(json, "failures", calls.failures);
    add_number(json, "allocated_bytes", calls.allocated_bytes);
    end(json, "}");
}

static void add_point(struct mmx_text *json, const struct mmx_report *report,
                      struct mmx_point point) {
    add_number(json, "time_ms", mmx_report_ms_to(report, point.clock_ms));
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++) {
        add_string(json, NULL, mmx_part_name(part));
        mmx_text_add(json, ":%zu", point.parts.bytes[part]);
    }
    add_number(json, "total", point.total);
    if (point.resident_bytes) add_number(json, "rss", point.resident_bytes);
}

static void add_size_name(struct mmx_text *json, bool is_slot, size_t block_bytes) {
    add_string(json, "kind", mmx_span_of(is_slot ? "slot" : "range"));
    add_number(json, "block_size", block_bytes);
}

static void add_sizes(struct mmx_text *json, const struct mmx_totals *totals) {
    add_raw(json, "sizes", "[");
    for (const struct mmx_size_totals *size = totals->sizes;
         size < totals->sizes + totals->size_count; size++) {
        add_raw(json, NULL, "{");
        add_size_name(json, mmx_is_slot_class(size), size->most_bytes);
        add_number(json, "min_size", size->least_bytes);
        add_number(json, "blocks", size->blocks);
        add_number(json, "requested", size->requested);
        add_number(json, "rounding", size->rounding);
        add_number(json, "holes", size->holes);
        end(json, "}");
    }
    end(json, "]");
}

static void add_holes(struct mmx_text *json, const struct mmx_holes *holes) {
    add_number(json, "largest_hole", holes->largest_bytes);
    add_raw(json, "hole_sizes", "[");
    for (size_t i = 0; i < MMX_HOLE_ROWS; i++) {
        if (!holes->rows[i].count) continue;
        add_raw(json, NULL, "{");
        add_number(json, "min_size", (size_t)1 << i);
        add_number(json, "max_size", ((size_t)2 << i) - 1);
        add_number(json, "count", holes->rows[i].count);
        add_number(json, "bytes", holes->rows[i].bytes);
        end(json, "}");
    }
    end(json, "]");
}

static void add_heap_map(struct mmx_text *json, const struct mmx_heap_map *map) {
    add_raw(json, "heap_map", "{");
    add_number(json, "cell_bytes", (size_t)1 << map->cell_shift);
    add_number(json, "scale", MMX_MAP_SCALE);
    add_raw(json, "parts", "[");
    for (enum mmx_part part = 0; part < MMX_PART_COUNT; part++)
        add_string(json, NULL, mmx_part_name(part));
    end(json, "]");
    add_raw(json, "regions", "[");
    for (const struct mmx_map_run *run = map->runs; run < map->runs + map->run_count;) {
        add_raw(json, NULL, "{");
        add_address(json, "start", run->first_cell << map->cell_shift);
        add_raw(json, "runs", "[");
        for (uintptr_t cell = run->first_cell;
             run < map->runs + map->run_count && run->first_cell == cell; cell += run++->cells) {
            add_raw(json, NULL, "[");
            add_number(json, NULL, run->cells);
            for (size_t i = 0; i < MMX_PART_COUNT; i++) add_number(json, NULL, run->shares[i]);
            end(json, "]");
        }
        end(json, "]}");
    }
    end(json, "]}");
}

static void begin_site(struct mmx_text *json, const struct mmx_site *site,
                       const struct mmx_site_totals *totals) {
    add_raw(json, NULL, "{");
    add_number(json, "stack", site->stack->listed.number);
    add_size_name(json, site->is_slot, site->block_bytes);
    add_number(json, "samples", totals->samples);
    add_number(json, "blocks", mmx_site_blocks(totals));
    add_number(json, "requested", totals->requested);
    add_number(json, "rounding", totals->rounding);
}

static void add_live_sites(struct mmx_text *json, const struct mmx_profile *profile,
                           const struct mmx_snapshot *snapshot) {
    mmx_blame_prepare(profile, snapshot);
    add_raw(json, "sites", "[");
    for (size_t i = 0; i < snapshot->sites->count; i++) {
        const struct mmx_live_site *live = &snapshot->sites->sites[i];
        begin_site(json, live->site, &live->totals);
        add_number(json, "holes", mmx_blame_of(profile, snapshot, live).holes);
        end(json, "}");
    }
    end(json, "]");
}

static void add_snapshot(struct mmx_text *json, const char *name, const struct mmx_report *report,
                         const struct mmx_snapshot *snapshot) {
    const struct mmx_exact *exact = &snapshot->exact;
    add_raw(json, name, "{");
    add_point(json, report, mmx_point_of(snapshot));
    add_number(json, "blocks", snapshot->totals.blocks);
    add_string(json, "basis", mmx_span_of(exact->is_present ? "resident" : "held"));
    add_flag(json, "exact", exact->is_present && !exact->is_approximate);
    if (exact->is_present) {
        add_number(json, "not_resident", exact->absent_bytes);
        add_number(json, "statistics", exact->statistics_bytes);
        if (exact->process.resident_bytes)
            add_number(json, "anonymous_rss", exact->process.anonymous_bytes);
        add_calls(json, exact->calls);
    }
    add_sizes(json, &snapshot->totals);
    if (exact->holes.are_counted) add_holes(json, &exact->holes);
    if (exact->is_present && snapshot->map) add_heap_map(json, snapshot->map);
    if (mmx_report_has_samples(report)) add_live_sites(json, report->profile, snapshot);
    end(json, "}");
}

static void add_timeline(struct mmx_text *json, const struct mmx_report *report) {
    const struct mmx_timeline *timeline = report->history.timeline;
    size_t count = timeline ? mmx_peek(timeline->count) : 0;
    add_raw(json, "timeline", "[");
    for (size_t i = 0; i <= count; i++) {
        add_raw(json, NULL, "{");
        add_point(json, report,
                  i < count ? timeline->points[i] : mmx_point_of(report->history.last));
        end(json, "}");
    }
    end(json, "]");
}

static void add_threads(struct mmx_text *json, const struct mmx_report *report) {
    add_raw(json, "threads", "[");
    for (const struct mmx_thread_record *thread = report->threads; thread; thread = thread->next) {
        if (!thread->id) continue;
        add_raw(json, NULL, "{");
        add_number(json, "tid", thread->id);
        add_string(json, "name", mmx_span_of(thread->name));
        add_calls(json, mmx_calls_of(thread));
        end(json, "}");
    }
    end(json, "]");
    if (!report->ended_threads.count) return;
    add_raw(json, "other_threads", "{");
    add_number(json, "count", report->ended_threads.count);
    add_calls(json, report->ended_threads.calls);
    end(json, "}");
}

static void add_modules(struct mmx_text *json, const struct mmx_profile *profile) {
    add_raw(json, "modules", "[");
    for (const struct mmx_module *module = profile->modules;
         module < profile->modules + profile->module_count; module++) {
        add_raw(json, NULL, "{");
        add_string(json, "path", module->path);
        add_address(json, "start", module->start);
        add_address(json, "end", module->end);
        add_address(json, "file_offset", module->file_offset);
        struct mmx_span id = mmx_object_build_id(module->file);
        if (id.length) add_raw(json, "build_id", "\"");
        for (size_t i = 0; i < id.length; i++) {
            size_t byte = (unsigned char)id.start[i];
            mmx_text_add(json, "%zx%zx", byte / 16, byte % 16);
        }
        end(json, id.length ? "\"}" : "}");
    }
    end(json, "]");
}

static void add_frames(struct mmx_text *json, const struct mmx_profile *profile) {
    add_raw(json, "frames", "[");
    for (const struct mmx_place *place = profile->places;
         place < profile->places + profile->frame_count; place++) {
        add_raw(json, NULL, "{");
        add_address(json, "address", place->address);
        if (place->module) add_number(json, "module", (size_t)(place->module - profile->modules));
        if (place->module && place->module->file.length)
            add_address(json, "address_in_module", place->address_in_module);
        if (place->function) add_string(json, "function", mmx_span_of(place->function));
        end(json, "}");
    }
    end(json, "]");
}

static void add_profile(struct mmx_text *json, const struct mmx_profile *profile) {
    add_raw(json, "profile", "{");
    add_modules(json, profile);
    add_frames(json, profile);
    add_raw(json, "stacks", "[");
    const struct mmx_stack *stack = NULL;
    for (size_t i = 0; i < profile->stack_count; i++) {
        stack = mmx_stack_after(stack);
        add_raw(json, NULL, "[");
        for (size_t depth = 0; depth < stack->depth; depth++)
            add_number(json, NULL, stack->frames[depth]);
        end(json, "]");
    }
    end(json, "]");
    add_raw(json, "allocated", "[");
    for (const struct mmx_site *site = NULL; (site = mmx_profile_site_after(profile, site));) {
        begin_site(json, site, &site->ever);
        end(json, "}");
    }
    end(json, "]}");
}

static void add_advice(struct mmx_text *json, const struct mmx_report *report) {
    struct mmx_advice advice = mmx_advise(report);
    add_raw(json, "advice", "[");
    if (advice.kind != MMX_ADVICE_NONE) {
        add_raw(json, NULL, "{");
        add_word(json, "kind", advice.kind, MMX_ADVICE_NAMES);
        add_number(json, "bytes", advice.bytes);
        if (advice.size) add_number(json, "block_size", advice.size->most_bytes);
        if (*advice.settings) add_string(json, "settings", mmx_span_of(advice.settings));
        if (*advice.settings) add_number(json, "saving", advice.saving_bytes);
        char buffer[MMX_LINE_BYTES];
        struct mmx_text prose = mmx_text_in(buffer, sizeof buffer);
        mmx_add_advice(&prose, report, &advice);
        add_string(json, "text", mmx_span_of(buffer));
        end(json, "}");
    }
    end(json, "]");
}

static void add_children(struct mmx_text *json, const struct mmx_children *children) {
    add_raw(json, "children", "{");
    add_number(json, "programs", children->programs);
    add_string(json, "largest_program", mmx_span_of(children->largest_program));
    add_number(json, "largest_total", children->largest_bytes);
    end(json, "}");
}

static void add_holding(struct mmx_text *json, const char *name, struct mmx_holding holding) {
    add_raw(json, name, "{");
    add_number(json, "held", holding.held_bytes);
    add_number(json, "used", holding.used_bytes);
    add_number(json, "objects", holding.objects);
    end(json, "}");
}

static void add_accounts(struct mmx_text *json, const struct mmx_statement *statement) {
    add_raw(json, "accounts", "[");
    for (const struct mmx_account_line *line = statement->lines;
         line < statement->lines + statement->count; line++) {
        add_raw(json, NULL, "{");
        add_string(json, "family", line->family);
        add_string(json, "name", mmx_span_of(line->name));
        add_holding(json, "peak", line->peak);
        add_holding(json, "exit", line->last);
        add_number(json, "held_at_heap_peak", line->held_at_heap_peak);
        if (line->collections.count) {
            add_number(json, "collections", line->collections.count);
            add_number(json, "pause_ns", line->collections.pause_ns);
            add_number(json, "longest_pause_ns", line->collections.longest_pause_ns);
        }
        end(json, "}");
    }
    end(json, "]");
}

static void add_lost(struct mmx_text *json, struct mmx_lost lost) {
    add_number(json, "blocks", lost.all.blocks);
    add_number(json, "bytes", lost.all.bytes);
    add_number(json, "indirect_blocks", lost.indirect.blocks);
    add_number(json, "indirect_bytes", lost.indirect.bytes);
}

static void add_leak_rows(struct mmx_text *json, const struct mmx_leak_rows *rows, bool are_sites) {
    add_raw(json, are_sites ? "sites" : "sizes", "[");
    for (const struct mmx_leak_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        add_raw(json, NULL, "{");
        are_sites ? add_number(json, "stack", row->stack->listed.number)
                  : add_number(json, "block_size", row->block_bytes);
        add_lost(json, row->lost);
        end(json, "}");
    }
    end(json, "]");
}

static void add_leaks(struct mmx_text *json, const struct mmx_report *report) {
    const struct mmx_leaks *leaks = report->leaks;
    if (leaks->problem) return add_string(json, "leaks_unknown", mmx_span_of(leaks->problem));
    add_raw(json, "leaks", "{");
    add_lost(json, leaks->lost);
    add_number(json, "reachable_blocks", leaks->reachable.blocks);
    add_number(json, "reachable_bytes", leaks->reachable.bytes);
    add_leak_rows(json, &leaks->sizes, false);
    if (report->profile) add_leak_rows(json, &leaks->sites, true);
    end(json, "}");
}

void mmx_write_json(struct mmx_text *json, const struct mmx_report *report) {
    const struct mmx_origin *origin = &report->origin;
    add_raw(json, NULL, "{");
    add_number(json, "format", FORMAT_VERSION);
    add_string(json, "libmmx", mmx_span_of(PACKAGE_VERSION));
    add_number(json, "pid", origin->pid);
    add_number(json, "parent_pid", origin->parent_pid);
    add_string(json, "host", origin->host);
    add_string(json, "program", mmx_span_of(origin->program));
    add_command(json, origin);
    add_number(json, "start_unix_ms", origin->start_unix_ms);
    add_number(json, "page_size", mmx_page_bytes());
    add_word(json, "reason", report->reason, MMX_REASON_NAMES);
    add_number(json, "number", report->number);
    if (report->exit_status != MMX_STATUS_UNKNOWN)
        add_number(json, "exit_status", (size_t)report->exit_status);
    if (report->refused_bytes) add_number(json, "refused", report->refused_bytes);
    if (report->kernel_peak_bytes) add_number(json, "peak_rss", report->kernel_peak_bytes);
    add_settings(json, report->settings);
    add_advice(json, report);
    if (report->children.largest_bytes) add_children(json, &report->children);
    add_snapshot(json, "peak", report, report->history.peak);
    add_snapshot(json, "exit", report, report->history.last);
    add_timeline(json, report);
    if (report->accounts.count) add_accounts(json, &report->accounts);
    if (report->leaks) add_leaks(json, report);
    if (report->threads) add_threads(json, report);
    if (report->profile) add_profile(json, report->profile);
    end(json, "}\n");
}
