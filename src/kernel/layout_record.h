/* What a compiled kernel tells of its layout. K_SMEM_DECLARE defines a static variable that nothing
 * reads:
 *
 *     static const long long smemplan_layout_k[] = {1, block x, y, z, bytes, cluster x, y, z};
 *
 * The first number is the version, and -1 is a figure that the layout leaves open. The variable's
 * symbol holds that of the function around it, and so names its kernel. A kernel that leaves the
 * declaration to a device function has no record. */
#ifndef SP_KERNEL_LAYOUT_RECORD_H
#define SP_KERNEL_LAYOUT_RECORD_H

#include "base/names.h"
#include "ptx/module.h"

#define SP_LAYOUT_RECORD_PREFIX "smemplan_layout_"
enum { SP_LAYOUT_RECORD_VERSION = 1, SP_LAYOUT_RECORD_BYTES = 64 };

/* A figure is -1 if it is open, or if two declarations in the kernel disagree on it. */
typedef struct {
    const char *layout; /* its name */
    int64_t block[3], threads;
    int64_t cluster[3], cluster_size;
    int64_t launch_bytes;
} sp_layout_record;

/* Those of one cubin or PTX module. Start with {.kernels = {.arena = arena}}. */
typedef struct {
    sp_names kernels; /* each one's symbol, to its place in `records` */
    sp_layout_record *records;
    int count;
} sp_layout_records;

/* Ignores a variable that is no record, or is of a later version. Bytes past `size` are 0. */
void sp_add_layout_record(sp_layout_records *all, const char *symbol, const uint8_t *bytes,
                          size_t size);
/* NULL if that kernel has none. */
const sp_layout_record *sp_layout_record_of(const sp_layout_records *all, const char *kernel);
/* NULL for NULL. */
const sp_layout_record *sp_copy_layout_record(sp_arena *arena, const sp_layout_record *record);
/* Whether the name of a record is anywhere in a table of symbols. */
bool sp_mentions_layout_record(const void *text, size_t size);

sp_layout_records sp_layout_records_in_ptx(sp_arena *arena, const sp_ptx_module *module);
const sp_layout_record *sp_layout_record_in_ptx(sp_arena *arena, const sp_ptx_module *module,
                                                int function);

#endif
