/* The one table of instructions. */
#ifndef SP_SIM_DECODE_TABLE_H
#define SP_SIM_DECODE_TABLE_H

#include "sim/instructions/decoder.h"

sp_decode_function *sp_decoder_for(const sp_ptx_form *form);

#endif
