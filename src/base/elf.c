#include "base/elf.h"
#include "base/bits.h"
#include "base/compiler.h"
#include "base/syscall.h"
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct table {
    char *bias; /* added to an address in the file, gives the address in memory */
    Elf64_Sym *symbols;
    size_t count;
    const char *names;
};

/* The first segment of this type that ends beyond a file address, or NULL. Loadable segments are
 * sorted, so among them it is the one that holds the address. */
static const Elf64_Phdr *find_segment(const void *image, uint32_t type, uintptr_t file_address) {
    const Elf64_Ehdr *header = image;
    const Elf64_Phdr *segments = (const void *)((const char *)image + header->e_phoff);
    for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++)
        if (at->p_type == type && file_address < at->p_vaddr + at->p_memsz) return at;
    return NULL;
}

/* Only the hash table knows how many symbols there are. In the GNU kind, they end where the chain
 * of the highest bucket does. */
static size_t count_gnu_hashed(const uint32_t *hash) {
    size_t bucket_count = hash[0], first_hashed = hash[1], filter_words = hash[2];
    const uint32_t *buckets = hash + 4 + 2 * filter_words, *chains = buckets + bucket_count;
    size_t last = 0;
    for (size_t i = 0; i < bucket_count; i++) last = mmx_max(last, buckets[i]);
    if (last < first_hashed) return first_hashed;
    while (!(chains[last - first_hashed] & 1)) last++;
    return last + 1;
}

static struct table read_table(const void *image) {
    const Elf64_Phdr *first = find_segment(image, PT_LOAD, 0);
    const Elf64_Phdr *dynamic = find_segment(image, PT_DYNAMIC, 0);
    if (!first || !dynamic) return (struct table){0};

    struct table table = {.bias = (char *)image + first->p_offset - first->p_vaddr};
    for (const Elf64_Dyn *entry = (void *)(table.bias + dynamic->p_vaddr); entry->d_tag; entry++) {
        /* glibc adds the bias to these entries where it can write them; musl never does. */
        uintptr_t value = entry->d_un.d_ptr;
        void *at = table.bias + (value < (uintptr_t)image ? value : value - (uintptr_t)table.bias);
        if (entry->d_tag == DT_SYMTAB) table.symbols = at;
        if (entry->d_tag == DT_STRTAB) table.names = at;
        if (entry->d_tag == DT_HASH) table.count = ((const uint32_t *)at)[1];
        if (entry->d_tag == DT_GNU_HASH) table.count = count_gnu_hashed(at);
    }
    return table.symbols && table.names ? table : (struct table){0};
}

static bool defines(const struct table *table, size_t index, const char *name) {
    const Elf64_Sym *symbol = &table->symbols[index];
    /* Some kernels leave the functions of the aarch64 vDSO without a type. */
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_NOTYPE) && symbol->st_shndx != SHN_UNDEF &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

void *mmx_elf_find(const void *image, const char *name) {
    struct table table = read_table(image);
    for (size_t i = 0; i < table.count; i++)
        if (defines(&table, i, name)) return table.bias + table.symbols[i].st_value;
    return NULL;
}

/* Gives the table's pages the protection that the loader chose for them, plus `extra`. */
static bool protect(const void *image, const struct table *table, int extra) {
    char *start = (char *)table->symbols, *end = (char *)(table->symbols + table->count);
    const Elf64_Phdr *segment = find_segment(image, PT_LOAD, (uintptr_t)(start - table->bias));
    if (!segment) return false;
    long protection = PROT_READ | extra | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment->p_flags & PF_X ? PROT_EXEC : 0);
    start = mmx_align_down(start, getauxval(AT_PAGESZ));
    return mmx_syscall(SYS_mprotect, start, end - start, protection) == 0;
}

bool mmx_elf_redirect(const void *image, const char *const names[], void *const targets[],
                      size_t count) {
    struct table table = read_table(image);
    if (!table.count || !protect(image, &table, PROT_WRITE)) return false;
    for (size_t i = 0; i < table.count; i++)
        for (size_t k = 0; k < count; k++)
            if (targets[k] && defines(&table, i, names[k]))
                mmx_poke(table.symbols[i].st_value, (uintptr_t)targets[k] - (uintptr_t)table.bias);
    protect(image, &table, 0);
    return true;
}
