/* A variable's initial bytes. */
#ifndef SP_PTX_INITIALIZERS_H
#define SP_PTX_INITIALIZERS_H

#include "ptx/limits.h"
#include "ptx/parser.h"

/* The bytes of a variable, of each of its rows, and so on down to an element, which is
 * bytes[count]. A vector is one more dimension. bytes[0] is 0 for "name[]". */
typedef struct {
    int64_t bytes[SP_PTX_MAX_NESTING + 2];
    int count;
} sp_ptx_shape;

/* Reads what follows the '='. An unsized variable gets its size from it. */
void sp_ptx_read_initializer(sp_ptx_parser *parser, sp_ptx_variable *variable,
                             const sp_ptx_shape *shape);

#endif
