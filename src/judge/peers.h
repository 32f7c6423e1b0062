/* Accesses to the shared memory of another block of the cluster, which is there only while that
 * block runs. Each must come after something that the block did, and before some exit of its. */
#ifndef SP_JUDGE_PEERS_H
#define SP_JUDGE_PEERS_H

#include "judge/pairs.h"

typedef struct sp_peers sp_peers;

/* What is wrong in this order is kept with that weight. */
sp_peers *sp_peers_new(sp_pairs *pairs, sp_order *order, sp_pair_weight weight);
/* Every event, after the order has taken it. */
void sp_peers_step(sp_peers *peers, const sp_event *event, const sp_touches *touches);
/* `doubts` are those of the lenient order, if there is one. */
void sp_peers_finish(sp_peers *peers, unsigned doubts);

#endif
