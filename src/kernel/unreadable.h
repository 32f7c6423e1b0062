/* What to say of a file that is of no kind that we read, by its first bytes. */
#ifndef SP_KERNEL_UNREADABLE_H
#define SP_KERNEL_UNREADABLE_H

#include "kernel/bytes.h"

/* True also of a text that has NUL bytes in it, or is UTF-16. */
bool sp_may_be_text(const uint8_t *start, size_t length);
/* For a file that the user named. */
sp_damage sp_why_unknown(const uint8_t *start, size_t length);
/* For a file in a folder or an archive: NULL, unless it plainly stands for CUDA code. */
sp_damage sp_why_not_passed_over(const char *name, const uint8_t *start, size_t length);

#endif
