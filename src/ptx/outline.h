/* The first pass: a module's top level. */
#ifndef SP_PTX_OUTLINE_H
#define SP_PTX_OUTLINE_H

#include "ptx/parser.h"

sp_ptx_parser *sp_ptx_new_parser(sp_arena *arena, const char *text, size_t size);
void sp_ptx_parse_outline(sp_ptx_parser *parser);

/* Runs a step of the parser. False, with *error, if the text is damaged, now or in an earlier step.
 */
bool sp_ptx_attempt(sp_ptx_parser *parser, void (*step)(sp_ptx_parser *, void *), void *data,
                    sp_ptx_error *error);

#endif
