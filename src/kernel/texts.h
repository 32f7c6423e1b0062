/* The inputs that are text: compiler logs, Triton's metadata and saved scans. */
#ifndef SP_KERNEL_TEXTS_H
#define SP_KERNEL_TEXTS_H

#include "kernel/reader.h"

/* In MiB, for a text that starts so. */
int sp_text_limit(const sp_read_options *options, const uint8_t *start, size_t length);
/* False if it is none of those. `source` lasts only as long as `scratch`. */
bool sp_read_text(sp_kernel_reader *reader, sp_arena *scratch, const char *path,
                  const sp_source *source, bool is_named);
/* Whether a text that is too large to read, or has NUL bytes, holds a kernel's figures. */
bool sp_hides_log(sp_arena *arena, sp_bytes bytes);

#endif
