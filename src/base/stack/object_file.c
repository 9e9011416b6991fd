#include "base/stack/object_file.h"
#include "base/bits.h"
#include <elf.h>

/* NULL unless all of it lies in the file. */
static const void *part_of(struct mmx_span file, size_t offset, size_t size) {
    return offset <= file.length && size <= file.length - offset ? file.start + offset : NULL;
}

static const Elf64_Ehdr *header_of(struct mmx_span file) {
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    return header && __builtin_memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 ? header : NULL;
}

/* Both give NULL after the last. */
static const Elf64_Phdr *segment_of(struct mmx_span file, size_t index) {
    const Elf64_Ehdr *header = header_of(file);
    if (!header || index >= header->e_phnum) return NULL;
    return part_of(file, header->e_phoff + index * sizeof(Elf64_Phdr), sizeof(Elf64_Phdr));
}

static const Elf64_Shdr *section_of(struct mmx_span file, size_t index) {
    const Elf64_Ehdr *header = header_of(file);
    if (!header || index >= header->e_shnum) return NULL;
    return part_of(file, header->e_shoff + index * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
}

uintptr_t mmx_object_address_at(struct mmx_span file, size_t offset) {
    const Elf64_Phdr *segment;
    for (size_t i = 0; (segment = segment_of(file, i)); i++)
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    return offset;
}

struct mmx_span mmx_object_build_id(struct mmx_span file) {
    const Elf64_Phdr *segment;
    for (size_t i = 0; (segment = segment_of(file, i)); i++) {
        size_t align = segment->p_align == 8 ? 8 : 4;
        const Elf64_Nhdr *note;
        for (size_t at = segment->p_offset; segment->p_type == PT_NOTE &&
                                            at - segment->p_offset < segment->p_filesz &&
                                            (note = part_of(file, at, sizeof *note));) {
            at = mmx_round_up(at + sizeof *note + note->n_namesz, align);
            const char *id = part_of(file, at, note->n_descsz);
            if (id && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU)
                return (struct mmx_span){id, note->n_descsz};
            at = mmx_round_up(at + note->n_descsz, align);
        }
    }
    return (struct mmx_span){0};
}

static const Elf64_Shdr *find_section(struct mmx_span file, uint32_t type) {
    const Elf64_Shdr *section;
    for (size_t i = 0; (section = section_of(file, i)) && section->sh_type != type;) i++;
    return section;
}

void mmx_object_each_function(struct mmx_span file, mmx_function_visitor *visit, void *context) {
    const Elf64_Shdr *table = find_section(file, SHT_SYMTAB);
    if (!table) table = find_section(file, SHT_DYNSYM);
    const Elf64_Shdr *strings = table ? section_of(file, table->sh_link) : NULL;
    if (!strings || !strings->sh_size) return;
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
    const char *names = part_of(file, strings->sh_offset, strings->sh_size);
    if (!symbols || !names || names[strings->sh_size - 1]) return;
    for (const Elf64_Sym *at = symbols; at < symbols + table->sh_size / sizeof *at; at++)
        if (ELF64_ST_TYPE(at->st_info) == STT_FUNC && at->st_name < strings->sh_size)
            visit(at->st_value, at->st_size, names + at->st_name, context);
}
