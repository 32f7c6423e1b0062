/* The kernels of one image: a cubin, or PTX. */
#ifndef SP_KERNEL_CUBIN_H
#define SP_KERNEL_CUBIN_H

#include "kernel/bytes.h"
#include "kernel/kernel.h"

/* Both fill in a new list in `arena`, with each kernel's `mangled` but not its `name` or `file`.
 * `arch` is what the image's fatbin says; for a bare cubin it is 0, and the cubin is asked. */
sp_damage sp_read_cubin(sp_arena *arena, sp_arena *scratch, const uint8_t *image, size_t size,
                        sp_arch_name arch, sp_kernel_list *kernels);
sp_damage sp_read_ptx(sp_arena *arena, sp_arena *scratch, const uint8_t *image, size_t size,
                      sp_arch_name arch, sp_kernel_list *kernels);
/* A file of PTX may have been edited, so it is read more closely. Fills in *kind if it is whole. */
sp_damage sp_check_ptx_text(sp_arena *arena, const char *text, size_t size, bool with_bodies,
                            sp_image_kind *kind);

#endif
