/* A launch's figures, from its survey: the bytes that were never touched, and bank conflicts. */
#ifndef SP_JUDGE_FIGURES_H
#define SP_JUDGE_FIGURES_H

#include "judge/phrases.h"
#include "judge/survey.h"

/* The launch's `recorded` is set. `buffers` are a layout's, or NULL. */
void sp_add_figures(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                    const sp_buffer_names *buffers);

#endif
