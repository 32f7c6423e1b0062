/* The events of bulk copies, of their groups and of wgmma. */
#ifndef SP_RECORDER_ASYNC_EVENTS_H
#define SP_RECORDER_ASYNC_EVENTS_H

#include "recorder/translator.h"

void sp_on_group_wait(sp_translator *t);
void sp_on_bulk_load(sp_translator *t);
void sp_on_tensor_load(sp_translator *t);
void sp_on_bulk_store(sp_translator *t);
void sp_on_block_to_block(sp_translator *t);
void sp_on_mma(sp_translator *t);

#endif
