/* The orders of `scan --sort`. */
#ifndef SP_SCAN_ORDER_H
#define SP_SCAN_ORDER_H

#include "scan/build.h"

typedef enum {
    SP_BY_NAME,
    SP_BY_REGISTERS,
    SP_BY_SHARED,
    SP_BY_STACK,
    SP_BY_OCCUPANCY,
    SP_ORDER_COUNT
} sp_scan_order;

/* As --sort spells them. */
extern const char *const sp_scan_order_names[SP_ORDER_COUNT];
/* The worst first, and equals in the order of the input. */
void sp_sort_builds(sp_scanned_build *builds, int count, sp_scan_order order);

#endif
