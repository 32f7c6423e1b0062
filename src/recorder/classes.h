/* A load or store of shared memory is the same machine instruction whether it is plain, volatile or
 * atomic. This guesses which are not plain, from all of a cluster's records. */
#ifndef SP_RECORDER_CLASSES_H
#define SP_RECORDER_CLASSES_H

#include "recorder/trails.h"

typedef struct sp_classes sp_classes;

sp_classes *sp_find_classes(sp_arena *arena, sp_launch_code *code, sp_code_walker *walker,
                            sp_records records);
/* SP_MAY_BE_STRONG, SP_POLLS or 0, for the record of a load, a store or an atomic. */
unsigned sp_class_of(const sp_classes *classes, const sp_record *record,
                     sp_instruction instruction);

#endif
