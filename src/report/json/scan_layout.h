/* A starter layout with a compiled kernel's figures, for `scan --emit-layout`. */
#ifndef SP_REPORT_JSON_SCAN_LAYOUT_H
#define SP_REPORT_JSON_SCAN_LAYOUT_H

#include "kernel/triton_ir.h"
#include "scan/build.h"

/* It plans to exactly the bytes of the launch. `buffers` are those that the IR of a Triton kernel
 * shows, and `targets` are names. */
void sp_write_starter_layout(sp_text *out, const sp_scanned_build *build,
                             const sp_triton_buffer *buffers, int buffer_count, sp_strings targets);

#endif
