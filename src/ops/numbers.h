/* Numbers as people type them in flags. Files are stricter. */
#ifndef SP_OPS_NUMBERS_H
#define SP_OPS_NUMBERS_H

#include "base/text.h"

/* An expression or a list of them, with each size such as 48K, 48 kb or 1M spelled as a file would.
 */
const char *sp_with_units(sp_arena *arena, const char *text);
/* A constant expression, with such sizes. */
bool sp_flag_number(sp_arena *arena, const char *text, int64_t *value);
/* "16x16" or "4x4x2": up to three such numbers above 0, with 1 for those left out, and their
 * product. */
bool sp_flag_shape(sp_arena *arena, const char *text, int64_t dims[3], int64_t *product);

#endif
