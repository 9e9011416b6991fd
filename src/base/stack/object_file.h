/* object_file.h - reads a program or library as it lies on disk, where even its static functions
 * have names. Any bytes will do as `file`: what is not there is not found. */
#ifndef MMX_OBJECT_FILE_H
#define MMX_OBJECT_FILE_H
#include "base/text.h"
#include <stdint.h>

/* The address that the file itself gives to the code at `offset`, as addr2line wants it. */
uintptr_t mmx_object_address_at(struct mmx_span file, size_t offset);

/* Raw bytes; empty if there is none. */
struct mmx_span mmx_object_build_id(struct mmx_span file);

typedef void mmx_function_visitor(uintptr_t address, size_t size, const char *name, void *context);
/* Of a stripped file, only the functions that it exports. */
void mmx_object_each_function(struct mmx_span file, mmx_function_visitor *visit, void *context);

#endif
