/* The directives that tie instructions to the source. Each call starts after the directive. */
#ifndef SP_PTX_PLACES_H
#define SP_PTX_PLACES_H

#include "ptx/parser.h"

void sp_ptx_read_file(sp_ptx_parser *parser);
/* Only .debug_str is looked into, for the names of inlined functions. */
void sp_ptx_read_section(sp_ptx_parser *parser);
/* Passes over .nv_intermediate_source_section, which quotes another language. */
void sp_ptx_skip_intermediate_source(sp_ptx_lexer *lexer);
/* Passes over .loc_intermediate, a place in that text. */
void sp_ptx_skip_intermediate_loc(sp_ptx_parser *parser);
/* Sets the place of the instructions that follow. */
void sp_ptx_read_loc(sp_ptx_parser *parser);

#endif
