/* A launch's figures, from its survey: the bytes that were never touched, and bank conflicts. */
#ifndef SP_LIFETIMES_FIGURES_H
#define SP_LIFETIMES_FIGURES_H

#include "judge/result.h"
#include "judge/survey.h"

/* The launch's `recorded` and `arena` are set. */
void sp_add_figures(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey);

#endif
