/* The spool: a nameless file to which every process of the traced program appends what it recorded,
 * and which smemplan reads when the program has ended. It is a run of chunks. Both sides come from
 * one build, so it is not stored data and has no version. */
#ifndef SP_RECORDER_SPOOL_H
#define SP_RECORDER_SPOOL_H

#include <stdint.h>

/* How smemplan tells the injected library what to do. */
#define SP_ENV_SPOOL "SMEMPLAN_RECORDER_SPOOL"       /* a path that opens it */
#define SP_ENV_API "SMEMPLAN_RECORDER_API"           /* the path of NVIDIA's library */
#define SP_ENV_KERNEL "SMEMPLAN_RECORDER_KERNEL"     /* unset for every kernel */
#define SP_ENV_LAUNCHES "SMEMPLAN_RECORDER_LAUNCHES" /* for each kernel */
#define SP_ENV_BLOCKS "SMEMPLAN_RECORDER_BLOCKS"     /* for each launch */
#define SP_ENV_OPT_IN "SMEMPLAN_RECORDER_OPT_IN"     /* set to let launches pass 48 KiB unasked */

typedef enum {
    /* smemplan writes this first. A process that fails to write empties the spool, so that it is
     * missed. */
    SP_CHUNK_START = 1,
    SP_CHUNK_UNAVAILABLE, /* text: why this process cannot record at all */
    SP_CHUNK_SKIPPED,     /* text: the name of a kernel that did not match */
    SP_CHUNK_CUBIN,       /* a module's code; `id` numbers it in its process */
    SP_CHUNK_LAUNCH,      /* sp_spooled_launch, then the kernel's name; `id` numbers it */
    /* The rest are about the launch `id`. It is whole once it has a FAILURE or an END. */
    SP_CHUNK_FUNCTION, /* sp_spooled_function, then its name */
    SP_CHUNK_RECORDS,  /* the next words of its log */
    SP_CHUNK_FAILURE,  /* text: why it could not be recorded */
    SP_CHUNK_END
} sp_chunk_kind;

/* `size` bytes follow. */
typedef struct {
    uint64_t process; /* tells it from every other process of the run */
    uint64_t size;
    uint32_t kind, id;
} sp_chunk;

typedef struct {
    uint64_t ordinal;
    uint32_t cubin; /* the id of its chunk; 0 if there is none */
    uint32_t arch;
    uint32_t grid[3], block[3];
    char device[96];
} sp_spooled_launch;

/* Where a function's code was on the GPU. */
typedef struct {
    uint64_t pc, size;
} sp_spooled_function;

#endif
