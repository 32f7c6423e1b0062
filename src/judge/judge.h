/* The judge's door. Whoever makes events, a recording or a simulation, streams a launch into it,
 * and it finds races, missing fences, early exits, overruns and bank conflicts in one pass. Its
 * memory does not grow with the number of events or of blocks. */
#ifndef SP_JUDGE_JUDGE_H
#define SP_JUDGE_JUDGE_H

#include "judge/phrases.h"
#include "judge/survey.h"

typedef struct sp_judge sp_judge;

/* For one launch. */
sp_judge *sp_judge_new(sp_arena *arena);
/* It gives up after about as long as so many warp instructions may take to simulate. */
void sp_limit_judge(sp_judge *judge, int64_t instructions);
sp_event_sink sp_judge_sink(sp_judge *judge);
/* One that has been given the logs of a launch. */
sp_judge *sp_judge_logs(sp_arena *arena, const sp_recorded_launch *launch);

/* While the launch streams. */
const sp_survey *sp_judge_survey_so_far(const sp_judge *judge);

/* These are for when the launch has streamed. */

/* For sp_sim_request, with the judge. NULL unless some writes were excused for being of one value.
 * Those that race in the second look are then undecided. */
const sp_event_sink *sp_judge_second_look(void *judge);
const sp_survey *sp_judge_survey(sp_judge *judge);
/* Its findings include the producer's own. `buffers` are a layout's, or NULL to go by the launch's
 * arrays. The result points to the launch and to nothing else of the judge's. Its `name` and
 * `has_header` are left to the caller. */
sp_traced_launch sp_judge_result(sp_arena *arena, sp_judge *judge, const sp_buffer_names *buffers);

#endif
