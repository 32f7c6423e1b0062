/* Declarations of variables, registers and parameters. */
#ifndef SP_PTX_VARIABLES_H
#define SP_PTX_VARIABLES_H

#include "ptx/parser.h"

/* Whether the next token is .reg or names a space. */
bool sp_ptx_at_declaration(const sp_ptx_lexer *lexer);
/* Reads from there up to and including the ';', and declares each name in the innermost scope. */
void sp_ptx_read_declaration(sp_ptx_parser *parser, bool is_extern);

/* Reads one parameter or result of the module's function `index`, and declares no name. A register
 * is added to function->registers. */
sp_ptx_operand sp_ptx_read_parameter(sp_ptx_parser *parser, sp_ptx_function *function, int index);
/* Reads ".attribute(...)" if it is next, and gives whether it has .managed. */
bool sp_ptx_read_attributes(sp_ptx_lexer *lexer);

#endif
