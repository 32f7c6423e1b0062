/* A Triton cache has NAME.cubin and NAME.json for each kernel that it built. The cubin is read as
 * any other; the metadata adds what a launch needs. They may come in either order. */
#ifndef SP_KERNEL_TRITON_H
#define SP_KERNEL_TRITON_H

#include "kernel/read_options.h"

typedef struct sp_triton_cache sp_triton_cache;

/* It lives in `scratch`; what goes into kernels is put in `arena`. */
sp_triton_cache *sp_new_triton_cache(sp_arena *arena, sp_arena *scratch);
/* "a/k.json" for "a/k.cubin" and the reverse; NULL for any other name. */
const char *sp_triton_partner(sp_arena *arena, const char *file);
/* Says that `file`, which is kept, is a cubin. */
void sp_triton_saw_cubin(sp_triton_cache *cache, const char *file);
/* Whether the text is a kernel's metadata. Damage to it is reported. */
bool sp_triton_take_metadata(sp_triton_cache *cache, sp_findings *findings, const char *path,
                             const sp_source *source);
/* Gives the list's kernels, from item `first` on, their metadata. The result has the kernels whose
 * cubins are missing. */
sp_kernel_list sp_triton_pair(const sp_triton_cache *cache, sp_kernel_list *list, int first);
/* Calls the options' on_triton for each file of metadata. */
void sp_triton_tell(const sp_triton_cache *cache, const sp_read_options *options);

#endif
