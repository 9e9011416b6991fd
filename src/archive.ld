/* Gathers the code of libmmx.a's one object between the two symbols by which stack/unwind.h tells
 * our frames from the program's. The linker's own would span the whole program. */
SECTIONS {
    .text 0 : {
        HIDDEN(__ehdr_start = .);
        *(.text .text.*)
        HIDDEN(__etext = .);
    }
}
