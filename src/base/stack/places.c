#include "base/stack/places.h"
#include "base/file.h"
#include "base/private_memory.h"
#include "base/spelling.h"
#include "base/stack/object_file.h"

/* "start-end permissions offset device inode path"; only a file's path has a slash. */
static struct mmx_module read_module(const char *at, const char *line_end) {
    struct mmx_module module = {0};
    module.start = mmx_read_hex(&at);
    module.end = mmx_read_hex(&at);
    at += sizeof "r-xp";
    module.file_offset = mmx_read_hex(&at);
    while (at < line_end && *at != '/') at++;
    module.path = (struct mmx_span){at, (size_t)(line_end - at)};
    return module;
}

struct naming {
    struct mmx_place *places;
    struct mmx_keyed *frames; /* of one module, by their calls' addresses in it */
    size_t count;
};

static void name_frames(uintptr_t address, size_t size, const char *name, void *context) {
    const struct naming *naming = context;
    for (size_t i = mmx_search(naming->frames, naming->count, address);
         i < naming->count && naming->frames[i].key - address < size; i++) {
        /* Of a function's aliases, the public one has no underscores in front. */
        const char **function = &naming->places[naming->frames[i].index].function;
        if (*name && (!*function || **function == '_')) *function = name;
    }
}

/* `line_end` is writable, so that the path can be a string for a moment. */
static void open_module(struct mmx_module *module, char *line_end, struct naming naming) {
    *line_end = '\0';
    module->file = mmx_file_map(module->path.start);
    *line_end = '\n';
    for (struct mmx_keyed *frame = naming.frames; frame < naming.frames + naming.count; frame++) {
        frame->key =
            mmx_object_address_at(module->file, frame->key - module->start + module->file_offset);
        naming.places[frame->index].module = module;
        naming.places[frame->index].address_in_module = frame->key + 1;
    }
    mmx_object_each_function(module->file, name_frames, &naming);
}

size_t mmx_places_find(struct mmx_place *places, size_t count, struct mmx_keyed *frames,
                       struct mmx_module *modules, struct mmx_text *maps) {
    while (mmx_text_enlarge(maps)) {
        mmx_file_read("/proc/thread-self/maps", maps);
        if (!mmx_text_is_full(maps)) break;
    }
    for (size_t i = 0; i < count; i++) frames[i] = (struct mmx_keyed){places[i].address - 1, i};
    mmx_sort(frames, count);

    /* The map's lines and the sorted frames both rise by address. */
    const struct mmx_keyed *frames_end = frames + count;
    size_t module_count = 0;
    for (size_t line = 0, at = 0; at < maps->length; at++) {
        if (maps->bytes[at] != '\n') continue;
        struct mmx_module module = read_module(maps->bytes + line, maps->bytes + at);
        line = at + 1;
        frames += mmx_search(frames, (size_t)(frames_end - frames), module.start);
        size_t inside = mmx_search(frames, (size_t)(frames_end - frames), module.end);
        if (inside && module.path.length) {
            modules[module_count] = module;
            open_module(&modules[module_count++], maps->bytes + at,
                        (struct naming){places, frames, inside});
        }
        frames += inside;
    }
    return module_count;
}

void mmx_places_release(const struct mmx_module *modules, size_t count, struct mmx_text *maps) {
    for (size_t i = 0; i < count; i++)
        if (modules[i].file.length)
            mmx_os_unmap((void *)modules[i].file.start, modules[i].file.length);
    mmx_text_discard(maps);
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
