/* Reads what the traced program's processes wrote to the spool. */
#ifndef SP_RECORDER_SPOOL_READ_H
#define SP_RECORDER_SPOOL_READ_H

#include "base/text.h"
#include "kernel/bytes.h"
#include "recorder/spool.h"

typedef struct {
    const char *name;
    sp_spooled_function place;
} sp_loaded_function;

typedef struct {
    uint64_t process;
    uint32_t id;
    sp_spooled_launch figures;
    const char *kernel;
    int cubin; /* an index into the spool's; -1 for none */
    sp_loaded_function *functions;
    int function_count;
    sp_bytes *pieces; /* of its log, which are still in the file */
    int piece_count;
    const char *failure; /* NULL if it was recorded to its end */
} sp_raw_launch;

typedef struct {
    uint64_t process;
    uint32_t id;
    sp_bytes bytes;
} sp_raw_cubin;

typedef struct {
    bool is_whole;           /* no process lost anything */
    const char *unavailable; /* why a process could not record, or NULL */
    sp_strings skipped;      /* kernels that did not match */
    sp_raw_cubin *cubins;
    int cubin_count;
    sp_raw_launch *launches;
    int launch_count;
} sp_spool_contents;

sp_spool_contents sp_read_spool(sp_arena *arena, sp_bytes spool);
/* Pieces of the spool, joined and aligned for any type. NULL if they cannot be read. */
void *sp_load_pieces(sp_arena *arena, const sp_bytes *pieces, int count, size_t *size);

#endif
