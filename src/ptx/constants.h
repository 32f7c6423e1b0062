/* Numbers, and expressions of them. */
#ifndef SP_PTX_CONSTANTS_H
#define SP_PTX_CONSTANTS_H

#include "ptx/lexer.h"

/* Both give an INTEGER, a FLOAT32 or a FLOAT64. The first reads one number, and no operator. */
sp_ptx_operand sp_ptx_read_number(sp_ptx_lexer *lexer);
sp_ptx_operand sp_ptx_read_constant(sp_ptx_lexer *lexer);
int64_t sp_ptx_read_integer(sp_ptx_lexer *lexer);
/* One integer with no operator, from `least` to `most`. `what` names it in a message. */
int64_t sp_ptx_read_count(sp_ptx_lexer *lexer, const char *what, int64_t least, int64_t most);

#endif
