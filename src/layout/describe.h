/* A layout's parts in words, for reports, headers and messages. The results are not yet printable.
 */
#ifndef SP_LAYOUT_DESCRIBE_H
#define SP_LAYOUT_DESCRIBE_H

#include "layout/resolved.h"

/* "half[128][64], 2 stages, pad 8", or "128 columns, 2 stages". */
const char *sp_describe_shape(sp_arena *arena, const sp_buffer *buffer);
/* "BM = 96, sizeof(T) = 2": each name in an expression, once. NULL if it has none. */
const char *sp_describe_values(sp_arena *arena, const sp_resolved *resolved, const sp_expr *expr);
/* "<float, 64, 3>": the values of a template's arguments. */
const char *sp_describe_arguments(sp_arena *arena, const sp_resolved *resolved);

#endif
