/* The records of a log as the GPU wrote it. patches.cu gives each callback's arguments. */
#ifndef SP_RECORDER_RECORDS_H
#define SP_RECORDER_RECORDS_H

#include "base/arena.h"
#include "base/warp.h"
#include "recorder/device_log.h"

typedef struct {
    sp_callback callback;
    int rank, warp;
    uint32_t lanes, cluster;
    uint64_t pc;
    uint32_t arguments[10];    /* 0 past the last */
    const uint32_t *addresses; /* one for each of `lanes`, or NULL */
    int data_words;            /* for each lane; they follow the addresses */
} sp_record;

/* Each item is where a record starts. */
typedef struct {
    const uint32_t **items;
    size_t count;
} sp_records;

/* In order of cluster, and within a cluster as they were logged. It stops at one that is not whole.
 */
sp_records sp_list_records(sp_arena *arena, const uint32_t *words, size_t count);
sp_record sp_record_at(const uint32_t *start);

/* Column 0 holds the addresses, and the others the data. Lanes that the record lacks get 0. */
void sp_record_column(const sp_record *record, int column, uint32_t values[SP_WARP_LANES]);

enum { SP_MOST_WARPS = 32 }; /* in a block */

static inline int sp_warp_in_cluster(const sp_record *record)
{
    return record->rank * SP_MOST_WARPS + record->warp;
}

/* Or an atomic. Its arguments are its bytes, the API's flags, and for a load the bytes in use. */
static inline bool sp_is_load_or_store(const sp_record *record)
{
    return record->callback == SP_ON_SHARED_MEMORY_ACCESS ||
           record->callback == SP_ON_REMOTE_SHARED_MEMORY_ACCESS;
}

/* A shared::cluster address has the rank of its block above the offset. */
static inline uint32_t sp_offset_in(uint32_t address)
{
    return address & 0xffffff;
}

static inline int sp_rank_in(uint32_t address)
{
    return (int)(address >> 24);
}

#endif
