/* The events of mbarriers. */
#ifndef SP_RECORDER_MBARRIER_EVENTS_H
#define SP_RECORDER_MBARRIER_EVENTS_H

#include "recorder/translator.h"

void sp_on_mbarrier(sp_translator *t);

#endif
