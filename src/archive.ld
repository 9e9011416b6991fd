/* Gathers the code of libmmx.a's one object between the two symbols by which stack/unwind.h tells
 * our frames from the program's. The linker's own would span the whole program. */
SECTIONS {
    .text 0 : {
        HIDDEN(mmx_code_start = .);
        *(.text .text.*)
        HIDDEN(mmx_code_end = .);
    }
}
