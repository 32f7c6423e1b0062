/* cp.async.bulk.commit_group is not reported, so the code is read to learn when it runs. */
#ifndef SP_RECORDER_BULK_GROUPS_H
#define SP_RECORDER_BULK_GROUPS_H

#include "recorder/functions.h"

typedef enum {
    SP_STAYS_OPEN,       /* another store of its group follows, or no commit does */
    SP_COMMITTED,        /* a commit follows it */
    SP_COMMITTED_IN_LOOP /* after a loop that runs it once for each active lane */
} sp_bulk_commit;

/* For the bulk store at that offset. */
sp_bulk_commit sp_commit_after(const sp_function *function, int arch, int64_t offset);
/* Whether every commit runs exactly when the stores just before it do. Only then can groups be
 * counted, which a wait that leaves some pending calls for. */
bool sp_groups_are_countable(const sp_function *function, int arch);

#endif
