/* The second pass: a function's body. */
#ifndef SP_PTX_BODY_H
#define SP_PTX_BODY_H

#include "ptx/parser.h"

/* Reads the body of a defined function into the module. */
void sp_ptx_parse_body(sp_ptx_parser *parser, int function);

typedef bool sp_ptx_stop_test(const sp_ptx_module *module, const sp_ptx_instruction *instruction);

/* Reads only up to the first instruction that `stops`, and leaves all that was read in
 * parser->body, with no label resolved. Gives whether that was the whole body. */
bool sp_ptx_parse_opening(sp_ptx_parser *parser, int function, sp_ptx_stop_test *stops);

/* Reads what follows ".pragma". Gives the mask of a "used_bytes_mask" of up to 16 bytes, or 0. */
uint16_t sp_ptx_read_pragma(sp_ptx_lexer *lexer);

#endif
