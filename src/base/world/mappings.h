/* mappings.h - what the process has mapped, and which of its pages it may have written. The world
 * is stopped. */
#ifndef MMX_MAPPINGS_H
#define MMX_MAPPINGS_H
#include "base/pile.h"

enum mmx_mapping_kind {
    MMX_MAPPED_ANONYMOUS,     /* private and anonymous */
    MMX_MAPPED_MAIN_STACK,    /* the same */
    MMX_MAPPED_COPY,          /* private, of a file */
    MMX_MAPPED_SHARED_MEMORY, /* of which reading a hole would fill it */
    MMX_MAPPED_OPAQUE,        /* such as a shared file: any page may have been written */
    MMX_MAPPED_DEVICE,        /* or by the kernel; reading it may have effects */
};

struct mmx_mapping {
    struct mmx_extent extent;
    bool is_readable, is_writable, is_executable;
    enum mmx_mapping_kind kind;
};

/* Must succeed before the rest is used. */
bool mmx_mappings_prepare(void);

/* In order of address. False unless all were visited. */
bool mmx_mappings_each(void (*visit)(const struct mmx_mapping *mapping, void *context),
                       void *context);

struct mmx_page_reader {
    int pagemap;           /* negative if it is out of reach; every page is then read */
    bool distrusts_access; /* a page that is present may have been made unreadable */
};

struct mmx_page_reader mmx_page_reader_open(void);
void mmx_page_reader_close(const struct mmx_page_reader *reader);

/* Visits the stretches that can be read and may hold something that the process wrote. */
void mmx_pages_each_written(const struct mmx_page_reader *reader, struct mmx_extent extent,
                            enum mmx_mapping_kind kind, mmx_extent_visitor *visit, void *context);

#endif
