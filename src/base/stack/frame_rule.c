/* The format is that of .eh_frame in the Linux Standard Base, with the call frame instructions of
 * section 6.4.2 of DWARF 4. */
#include "base/stack/frame_rule.h"
#include <stdbool.h>
#include <stddef.h>

/* libgcc exports this, but no installed header declares it. */
struct bases {
    void *text, *data, *function;
};
const void *_Unwind_Find_FDE(void *address, struct bases *bases);

enum { FP = 6, SP = 7, RETURN = 16, WORD = 8, MAX_REMEMBERED = 4 };

enum opcode {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    UNDEFINED = 0x07,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    GNU_ARGS_SIZE = 0x2e,
    /* These have an operand in their low six bits. */
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

struct row {
    size_t base_register, size_bytes, fp_slot, return_slot;
};

struct machine {
    const uint8_t *at;
    uintptr_t location;
    struct row row, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static size_t read_fixed(const uint8_t **at, size_t bytes) {
    size_t number = 0;
    for (size_t i = 0; i < bytes; i++) number |= (size_t) * (*at)++ << 8 * i;
    return number;
}

static size_t read_leb128(const uint8_t **at) {
    size_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        number |= (size_t)(**at & 0x7f) << shift % 64;
        if (!(*(*at)++ & 0x80)) return number;
    }
}

/* 0 for the encodings that compilers do not use here. */
static size_t pointer_bytes(uint8_t encoding) {
    static const uint8_t bytes[8] = {8, 0, 2, 4, 8};
    return bytes[encoding % 8];
}

static void set_slot(struct row *row, size_t number, size_t slot) {
    if (number == FP) row->fp_slot = slot;
    if (number == RETURN) row->return_slot = slot;
}

/* False if the instruction is not one that we follow. */
static bool step(struct machine *machine) {
    const uint8_t **at = &machine->at;
    struct row *row = &machine->row;
    unsigned opcode = *(*at)++, operand = opcode % ADVANCE;
    switch (opcode < ADVANCE ? opcode : opcode - operand) {
    case NOP:
        return true;
    case ADVANCE:
        machine->location += operand;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->location += read_fixed(at, (size_t)1 << (opcode - ADVANCE_1));
        return true;
    case OFFSET:
        set_slot(row, operand, read_leb128(at));
        return true;
    case RESTORE:
        set_slot(row, operand,
                 operand == FP ? machine->initial.fp_slot : machine->initial.return_slot);
        return true;
    case UNDEFINED:
        set_slot(row, read_leb128(at), 0);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED) return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case RESTORE_STATE:
        if (!machine->remembered_count) return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case DEF_CFA:
        row->base_register = read_leb128(at);
        row->size_bytes = read_leb128(at);
        return true;
    case DEF_CFA_REGISTER:
        row->base_register = read_leb128(at);
        return true;
    case DEF_CFA_OFFSET:
        row->size_bytes = read_leb128(at);
        return true;
    case GNU_ARGS_SIZE:
        read_leb128(at);
        return true;
    default:
        return false;
    }
}

/* Runs the rest of a CIE or an FDE, which starts with its length, up to the call. */
static bool run(struct machine *machine, const uint8_t *entry, uintptr_t return_address) {
    size_t length = read_fixed(&entry, 4);
    while (machine->at < entry + length && machine->location < return_address)
        if (!step(machine)) return false;
    return true;
}

/* Moves from a CIE's start to its instructions. Returns the size of an address in its FDEs, or 0 if
 * the CIE is unusual. */
static size_t read_cie(const uint8_t **at) {
    *at += 8;
    if (read_fixed(at, 1) != 1 || **at != 'z') return 0; /* the version and the augmentation */
    const uint8_t *letter = *at + 1;
    while (*(*at)++) continue;
    /* Code is counted in bytes, slots in words downward (0x78 is -8), and the column is the usual.
     */
    if (read_fixed(at, 3) != (1 | 0x78 << 8 | RETURN << 16)) return 0;
    size_t data_bytes = read_leb128(at), address_bytes = WORD;
    const uint8_t *data = *at;
    *at += data_bytes;
    for (; *letter; letter++) {
        if (*letter != 'P' && *letter != 'L' && *letter != 'R') return 0;
        size_t bytes = pointer_bytes(*data++);
        if (*letter == 'R') address_bytes = bytes;
        if (*letter == 'P' && !bytes) return 0;
        if (*letter == 'P') data += bytes;
    }
    return address_bytes;
}

static bool read_row(const uint8_t *fde, struct machine *machine, uintptr_t return_address) {
    const uint8_t *at = fde + 4;
    const uint8_t *cie = fde + 4 - read_fixed(&at, 4);
    machine->at = cie;
    size_t address_bytes = read_cie(&machine->at);
    if (!address_bytes || !run(machine, cie, return_address)) return false;
    machine->initial = machine->row;
    at += 2 * address_bytes;
    size_t data_bytes = read_leb128(&at);
    machine->at = at + data_bytes;
    return run(machine, fde, return_address);
}

static bool is_usual(const struct row *row) {
    return (row->base_register == SP || row->base_register == FP) && row->return_slot == 1 &&
           row->size_bytes % WORD == 0 && !(row->size_bytes / WORD >> MMX_FRAME_WORDS_BITS) &&
           !(row->fp_slot >> MMX_FRAME_SLOT_BITS);
}

struct mmx_frame_rule mmx_frame_rule_at(uintptr_t address) {
    struct bases bases;
    const uint8_t *fde = _Unwind_Find_FDE((void *)(address - 1), &bases);
    if (!fde) return (struct mmx_frame_rule){.kind = MMX_FRAME_LAST};
    struct machine machine = {.location = (uintptr_t)bases.function};
    const struct row *row = &machine.row;
    bool is_read = read_row(fde, &machine, address);
    if (is_read && !row->return_slot) return (struct mmx_frame_rule){.kind = MMX_FRAME_LAST};
    if (!is_read || !is_usual(row)) return (struct mmx_frame_rule){.kind = MMX_FRAME_UNUSUAL};
    return (struct mmx_frame_rule){row->base_register == SP ? MMX_FRAME_FROM_SP : MMX_FRAME_FROM_FP,
                                   (uint32_t)(row->size_bytes / WORD), (uint32_t)row->fp_slot};
}
