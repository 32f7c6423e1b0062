/* The mark. A traced header's K_SMEM_DECLARE makes every thread do SP_MARK_LOADS volatile loads of
 * one byte each, in order, from the first 16 bytes of the arena. Their addresses tell `trace` where
 * the arena starts, and spell two numbers that tell which header the kernel was built against. */
#ifndef SP_RECORDING_MARK_H
#define SP_RECORDING_MARK_H

#include <stdint.h>

enum { SP_MARK_LOADS = 20, SP_MARK_PREAMBLE = 4, SP_MARK_BYTES = 16 };

typedef struct {
    uint32_t layout;  /* from the names alone, so the same for all sizes */
    uint32_t offsets; /* from all offsets and sizes; 0 if they are not known when compiling */
} sp_mark;

/* The byte that load number `step` reads: 0, 15, 5, 10, and then the hexadecimal digits of
 * `layout` and of `offsets`, each from the lowest. */
int sp_mark_byte(sp_mark mark, int step);

#endif
