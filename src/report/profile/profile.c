#include "report/profile/profile.h"
#include "base/bits.h"
#include "base/file.h"
#include "base/private_memory.h"
#include "report/profile/object_file.h"

static uintptr_t read_hex(const char **at) {
    uintptr_t number = 0;
    for (char c; (c = *(*at)++), (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');)
        number = number * 16 + (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
    return number;
}

/* "start-end permissions offset device inode path"; only a file's path has a slash. */
static struct mmx_module read_module(const char *at, const char *line_end) {
    struct mmx_module module = {0};
    module.start = read_hex(&at);
    module.end = read_hex(&at);
    at += sizeof "r-xp";
    module.file_offset = read_hex(&at);
    while (at < line_end && *at != '/') at++;
    module.path = (struct mmx_span){at, (size_t)(line_end - at)};
    return module;
}

struct naming {
    struct mmx_profile *profile;
    const struct mmx_keyed *frames; /* of one module, by their calls' addresses in it */
    size_t count;
};

static void name_frames(uintptr_t address, size_t size, const char *name, void *context) {
    const struct naming *naming = context;
    for (size_t i = mmx_search(naming->frames, naming->count, address);
         i < naming->count && naming->frames[i].key - address < size; i++) {
        /* Of a function's aliases, the public one has no underscores in front. */
        const char **function = &naming->profile->places[naming->frames[i].index].function;
        if (*name && (!*function || **function == '_')) *function = name;
    }
}

/* `line_end` is writable, so that the path can be a string for a moment. */
static void add_module(struct mmx_profile *profile, struct mmx_module found, char *line_end,
                       struct mmx_keyed *frames, size_t count) {
    struct mmx_module *module = &profile->modules[profile->module_count++];
    *module = found;
    *line_end = '\0';
    module->file = mmx_file_map(module->path.start);
    *line_end = '\n';
    for (size_t i = 0; i < count; i++) {
        struct mmx_place *place = &profile->places[frames[i].index];
        frames[i].key = mmx_object_address_at(module->file,
                                              frames[i].key - module->start + module->file_offset);
        place->module = module;
        place->address_in_module = frames[i].key + 1;
    }
    mmx_object_each_function(module->file, name_frames, &(struct naming){profile, frames, count});
}

/* The map's lines and the sorted frames both rise by address. */
static void find_places(struct mmx_profile *profile) {
    struct mmx_keyed *frames = profile->keyed, *frames_end = frames + profile->frame_count;
    char *line = profile->maps.bytes;
    for (char *at = line; at < profile->maps.bytes + profile->maps.length; at++) {
        if (*at != '\n') continue;
        struct mmx_module module = read_module(line, at);
        line = at + 1;
        frames += mmx_search(frames, (size_t)(frames_end - frames), module.start);
        size_t count = mmx_search(frames, (size_t)(frames_end - frames), module.end);
        if (count && module.path.length) add_module(profile, module, at, frames, count);
        frames += count;
    }
}

static void *cut(char **memory, size_t bytes) {
    *memory += bytes;
    return *memory - bytes;
}

/* In this order, since a site comes after its stack, and a stack after its frames. */
static bool make_room(struct mmx_profile *profile) {
    for (const struct mmx_site *site = NULL; (site = mmx_site_after(site));) profile->site_count++;
    for (const struct mmx_stack *stack = NULL; (stack = mmx_stack_after(stack));)
        profile->stack_count++;
    for (const struct mmx_frame *frame = NULL; (frame = mmx_frame_after(frame));)
        profile->frame_count++;

    size_t row_bytes = MMX_SIZE_ROWS_MAX * sizeof *profile->row_bytes;
    size_t keyed_bytes =
        mmx_max(profile->frame_count, profile->site_count) * sizeof *profile->keyed;
    size_t place_bytes = profile->frame_count * sizeof *profile->places;
    size_t module_bytes = profile->frame_count * sizeof *profile->modules;
    profile->mapped_bytes = row_bytes + keyed_bytes + place_bytes + module_bytes;
    char *memory = mmx_private_memory(profile->mapped_bytes);
    if (!memory) return false;
    profile->row_bytes = cut(&memory, row_bytes);
    profile->keyed = cut(&memory, keyed_bytes);
    profile->places = cut(&memory, place_bytes);
    profile->modules = cut(&memory, module_bytes);
    return true;
}

MMX_COLD bool mmx_profile_open(struct mmx_profile *profile) {
    *profile = (struct mmx_profile){0};
    if (!make_room(profile)) return false;
    while (mmx_text_enlarge(&profile->maps)) {
        mmx_file_read("/proc/thread-self/maps", &profile->maps);
        if (!mmx_text_is_full(&profile->maps)) break;
    }
    const struct mmx_frame *frame = NULL;
    for (size_t i = 0; i < profile->frame_count; i++) {
        frame = mmx_frame_after(frame);
        profile->places[i].address = frame->listed.entry.key;
        profile->keyed[i] = (struct mmx_keyed){frame->listed.entry.key - 1, i};
    }
    mmx_sort(profile->keyed, profile->frame_count);
    if (profile->maps.length) find_places(profile);
    return true;
}

void mmx_profile_close(struct mmx_profile *profile) {
    for (size_t i = 0; i < profile->module_count; i++) {
        struct mmx_span file = profile->modules[i].file;
        if (file.length) mmx_os_unmap((void *)file.start, file.length);
    }
    mmx_text_discard(&profile->maps);
    mmx_os_unmap(profile->row_bytes, profile->mapped_bytes);
}

void mmx_place_add_name(struct mmx_text *text, const struct mmx_place *place) {
    if (place->function) return mmx_text_add(text, "%s", place->function);
    if (!place->module) return mmx_text_add(text, "0x%zx", (size_t)place->address);
    struct mmx_span path = place->module->path;
    size_t slash = path.length;
    while (path.start[slash - 1] != '/') slash--;
    mmx_text_add_span(text, (struct mmx_span){path.start + slash, path.length - slash});
    mmx_text_add(text, "+0x%zx", (size_t)place->address_in_module);
}
