/* How a recording is stored, for the files that read and write one. What is in brackets is not in
 * version 1.
 *
 *     file       "SMEMREC\n" version program launch_count launch... checksum
 *     launch     kernel device arch ordinal grid[3] block[3] cluster[3] registers
 *                static_start static_bytes dynamic_start dynamic_bytes
 *                site_count site... unseen_count unseen... cluster_count cluster...
 *                [tells array_count array... fault_count fault... is_simulated simulated]
 *     site       function offset file line [operation inlined_count (file line)...]
 *     unseen     kind site+1 barrier+1 reason
 *     cluster    first_block cut event_count size event...
 *     array      name start bytes align
 *     fault      code severity undecided message cure buffer_count name...
 *                access_count (operation writes site rank thread)...
 *     simulated  instructions blocks needed_dynamic_bytes made_up_count (index value)...
 *                unrun_count site... printed
 *
 * A number takes 7 bits a byte, lowest first, with the top bit set in all bytes but the last. A
 * text is its length and its bytes, and a code is its name. A site's texts have 2 added to their
 * lengths: 0 is none, and 1 is the same as the one before. The checksum is 8 bytes. log.c tells how
 * events are stored. */
#ifndef SP_RECORDING_FORMAT_H
#define SP_RECORDING_FORMAT_H

#include "recording/launch.h"

#define SP_RECORDING_MAGIC "SMEMREC\n"
enum { SP_MAGIC_BYTES = 8, SP_CHECKSUM_BYTES = 8, SP_MAX_NUMBER_BYTES = 10 };

/* Reading past the end gives zeros and sets `failed`. */
typedef struct {
    const unsigned char *at, *end;
    bool failed;
} sp_byte_cursor;

static inline unsigned sp_take_byte(sp_byte_cursor *cursor)
{
    if (cursor->at < cursor->end)
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline uint64_t sp_take_number(sp_byte_cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        unsigned byte = sp_take_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* Gives the end of what it wrote. */
static inline unsigned char *sp_put_number(unsigned char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (unsigned char)(value | 0x80);
    *at++ = (unsigned char)value;
    return at;
}

/* Of all the bytes before it. */
void sp_recording_checksum(const unsigned char *bytes, size_t size,
                           unsigned char checksum[SP_CHECKSUM_BYTES]);

#endif
