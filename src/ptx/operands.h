/* An instruction's operands. */
#ifndef SP_PTX_OPERANDS_H
#define SP_PTX_OPERANDS_H

#include "ptx/parser.h"

/* Reads them up to and including the ';', for an instruction that has its form. */
void sp_ptx_read_operands(sp_ptx_parser *parser, sp_ptx_instruction *instruction);

#endif
