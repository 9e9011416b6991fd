/* crc32c.h - the Castagnoli checksum, as in iSCSI and ext4. */
#ifndef MMX_CRC32C_H
#define MMX_CRC32C_H
#include <stddef.h>
#include <stdint.h>

/* Goes on from the checksum of what came before, which is 0 for nothing. */
uint32_t mmx_crc32c(uint32_t crc, const void *bytes, size_t size);
/* The same for processors that have no instruction for it. */
uint32_t mmx_crc32c_portably(uint32_t crc, const void *bytes, size_t size);

#endif
