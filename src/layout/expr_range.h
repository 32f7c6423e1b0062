/* Bounds on an expression's value, where its variables are known only to lie in ranges. */
#ifndef SP_LAYOUT_EXPR_RANGE_H
#define SP_LAYOUT_EXPR_RANGE_H

#include "layout/expr.h"

typedef struct {
    int64_t least, most;
} sp_range;

/* `variables` has a range for each sp_variable from SP_VAR_BYTES on; all else is in `values`. True
 * only if the expression cannot fail and stays within *range. False also where that is not known.
 */
bool sp_expr_range(const sp_values *values, const sp_range *variables, const sp_expr *expr,
                   sp_range *range);

#endif
