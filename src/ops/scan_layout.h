/* `scan --emit-layout`. */
#ifndef SP_OPS_SCAN_LAYOUT_H
#define SP_OPS_SCAN_LAYOUT_H

#include "ops/ops.h"
#include "scan/scan.h"

sp_status sp_emit_layout(const sp_request *request, sp_result *result, sp_kernel_list kernels,
                         const char *from, const sp_scan_options *options);

#endif
