/* Opcodes with their modifiers, and the names of types and spaces. */
#ifndef SP_PTX_FORMS_H
#define SP_PTX_FORMS_H

#include "ptx/parser.h"

/* Each takes a name without its dot, and gives NO_TYPE, GENERIC or 1 for any other word. */
sp_ptx_type sp_ptx_type_named(const char *name, size_t length);
sp_ptx_space sp_ptx_space_named(const char *name, size_t length);
int sp_ptx_vector_named(const char *name, size_t length);

/* The form that starts with `word`, which has been taken. Modifiers may follow it after spaces. */
const sp_ptx_form *sp_ptx_read_form(sp_ptx_parser *parser, sp_ptx_token word);

#endif
