/* Element types, with nvcc's sizes and alignments on 64-bit Linux. A type id from 0 up is one of
 * the file's own types, and a negative one is built in. */
#ifndef SP_LAYOUT_TYPES_H
#define SP_LAYOUT_TYPES_H

#include "base/names.h"
#include "findings/findings.h"

typedef struct {
    const char *name; /* the built-in or struct that a chain of other names ends in */
    int64_t bits;     /* 4, or a multiple of 8 */
    int64_t align;
    /* The spelling under a CUDA compiler: "__half", "float3", "unsigned long long". Bytes for
     * four-bit types, and the "ctype" (or NULL) for one of the file's own. */
    const char *cuda;
    const char *include; /* the header that declares `cuda`, such as "cuda_fp16.h"; or NULL */
    bool plain_c;        /* `cuda` is C too ("bool" and "size_t" by their standard headers) */
    bool custom;         /* one of the file's own */
    bool has_mbarrier;
} sp_type;

/* The id for a name, the file's own types first; else an error at `loc`. */
bool sp_type_find(sp_findings *findings, const sp_names *own, const char *name, sp_loc loc,
                  int *id);
const sp_type *sp_type_of(const sp_type *own, int id);

#endif
