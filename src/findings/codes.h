/* The code of every finding. A code is never renamed or removed, and new ones go last. */
#ifndef SP_FINDINGS_CODES_H
#define SP_FINDINGS_CODES_H

#include <stdint.h>

typedef enum { SP_ERROR, SP_WARNING, SP_NOTE } sp_severity;

typedef enum {
    SP_TOO_LARGE,
    SP_TOO_MANY_THREADS,
    SP_TOO_MANY_REGISTERS,
    SP_BAD_CLUSTER,
    SP_PINNED_OVERLAP,
    SP_MIN_BLOCKS,
    SP_MAX_BYTES_EXCEEDED,
    SP_ASSERT,
    SP_STALE_HEADER,
    SP_BAD_INPUT,
    SP_LOCAL_MEMORY,
    SP_BAD_GRID,
    SP_GRID_NOT_RESIDENT,
    SP_REGISTER_BUDGET,
    SP_TENSOR_TOO_LARGE,
    SP_UNSUPPORTED,
    SP_NO_IMAGE,
    SP_REGRESSION,
    SP_WRONG_LIFETIME,
    SP_LATENT_LIFETIME,
    SP_OUT_OF_BOUNDS,
    SP_NOT_JUDGED,
    SP_DATA_RACE,
    SP_WARP_RACE,
    SP_MISALIGNED,
    SP_UNWRITTEN_READ,
    SP_HANG,
    SP_BAD_MBARRIER,
    SP_MISSING_FENCE,
    SP_EARLY_EXIT,
    SP_TENSOR_LEAK,
    SP_LAYOUT_MISMATCH,
    SP_OLD_DRIVER,
    SP_NOT_NATIVE,
    SP_NO_OPT_IN,
    SP_CODE_COUNT
} sp_code;

typedef uint64_t sp_code_set;
#define SP_CODE_BIT(code) ((sp_code_set)1 << (code))
_Static_assert(SP_CODE_COUNT <= 64, "each code is a bit of sp_code_set");

typedef struct {
    const char *name;     /* such as "too-large" */
    sp_severity severity; /* the usual one */
    const char *summary;
    const char *help; /* what it means and how to fix it */
} sp_code_info;

extern const sp_code_info sp_codes[SP_CODE_COUNT];

const char *sp_code_name(sp_code code);
/* "error", "warning" or "note". */
const char *sp_severity_name(sp_severity severity);

#endif
