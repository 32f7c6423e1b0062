#include "recording/format.h"

/* FNV-1a's step on little-endian words, with a rotation to bring the high bits down. */
void sp_recording_checksum(const unsigned char *bytes, size_t size,
                           unsigned char checksum[SP_CHECKSUM_BYTES])
{
    uint64_t sum = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        for (size_t i = 0; i < 8 && at + i < size; i++)
            word |= (uint64_t)bytes[at + i] << 8 * i;
        sum = ((sum << 29 | sum >> 35) ^ word) * UINT64_C(0x100000001b3);
    }
    for (int i = 0; i < SP_CHECKSUM_BYTES; i++)
        checksum[i] = (unsigned char)(sum >> 8 * i);
}
