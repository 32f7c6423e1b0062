/* The NAME.json that Triton keeps beside each NAME.cubin in its cache. */
#ifndef SP_INPUT_TRITON_METADATA_H
#define SP_INPUT_TRITON_METADATA_H

#include "findings/findings.h"

enum { SP_MAX_METADATA_MIB = 1 };

/* The box of a tensor descriptor. Elements of 4 bits that are padded take twice their bytes. */
typedef struct {
    int64_t bytes;
    bool is_padded;
} sp_triton_box;

typedef struct {
    const char *name;
    int64_t arch; /* 0 if it does not say, or is for another maker's GPU */
    int64_t shared_bytes, warps, cluster_size, tensor_columns;
    sp_triton_box *boxes; /* of the descriptors among the kernel's parameters */
    int box_count;
} sp_triton_metadata;

/* False after an error. Keys that it has no use for are passed over: each release adds some. */
bool sp_read_triton_metadata(sp_arena *arena, sp_findings *findings, const sp_source *source,
                             sp_triton_metadata *metadata);

#endif
