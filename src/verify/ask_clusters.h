/* Asks a GPU's driver how many clusters it holds, so that the answers can be saved. */
#ifndef SP_VERIFY_ASK_CLUSTERS_H
#define SP_VERIFY_ASK_CLUSTERS_H

#include "verify/launcher.h"

/* Whether the target is a local GPU that has clusters, and has not been asked yet. */
bool sp_can_ask_clusters(const sp_target *target);
/* Sets the target's largest cluster, its cap on clustered blocks and `resident_clusters`; or gives
 * false and why, and changes nothing. It launches no kernel. */
bool sp_ask_clusters(sp_arena *arena, sp_launcher *launcher, sp_target *target, const char **why);

#endif
