/* Tells what a file is by its first bytes, and takes it apart down to images, logs and metadata. */
#ifndef SP_KERNEL_CONTENTS_H
#define SP_KERNEL_CONTENTS_H

#include "kernel/reader.h"

/* Whether a file's first bytes are those of an ELF file, a fatbin or an archive. */
bool sp_is_binary(const uint8_t *start, size_t length);
/* `own` is a child of the reader's scratch that keeps the bytes alive, and is taken over. A file of
 * no known kind is an error if the user named it, and is otherwise passed over. */
void sp_read_contents(sp_kernel_reader *reader, sp_arena *own, const char *path, sp_bytes bytes,
                      bool is_named);

#endif
