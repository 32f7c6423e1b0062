/* Runs a program with the recorder in it, and waits for it to end. */
#ifndef SP_RECORDER_RECORDER_H
#define SP_RECORDER_RECORDER_H

#include "recording/recording.h"

sp_record_function sp_record_program;

#endif
