/* The operators of generated code. writer.h has the functions that write expressions. */
#ifndef SP_HEADER_EXPR_H
#define SP_HEADER_EXPR_H

#include "layout/expr.h"

/* An operator's name in generated code and in digests. */
const char *sp_header_op_name(sp_op op);

#endif
