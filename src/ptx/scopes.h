/* What each name means: at the top level, and in the nested scopes of a body. */
#ifndef SP_PTX_SCOPES_H
#define SP_PTX_SCOPES_H

#include "ptx/parser.h"

/* Gives a name a meaning in the innermost scope, where it must have none yet. */
void sp_ptx_declare(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_operand meaning);
/* `count` is N in "%r<N>", or -1 for one register. `vector` is 1 for a scalar. */
void sp_ptx_declare_registers(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_type type,
                              int vector, int64_t count);
/* What a name with no dots means here, or NO_OPERAND. A register gets its index on its first use.
 */
sp_ptx_operand sp_ptx_look_up(sp_ptx_parser *parser, sp_ptx_token name);
/* Fills in *operand when the scope that defines the name ends. If its kind is LABEL, only a label
 * will do; else it may also be a list of targets, a prototype, or a top-level
 * variable or function. */
void sp_ptx_look_up_later(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_operand *operand);
_Noreturn void sp_ptx_undeclared(sp_ptx_parser *parser, sp_ptx_token name);

/* Opening gives a mark, which closing takes. */
int sp_ptx_open_scope(sp_ptx_parser *parser);
void sp_ptx_close_scope(sp_ptx_parser *parser, int mark);
/* At the end of a body or of the outline: what is still to be looked up must be a top-level name.
 */
void sp_ptx_settle_names(sp_ptx_parser *parser);

#endif
