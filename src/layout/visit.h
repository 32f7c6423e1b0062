/* Every expression of a layout, part by part, for code that must not miss one. */
#ifndef SP_LAYOUT_VISIT_H
#define SP_LAYOUT_VISIT_H

#include "layout/layout.h"

/* `expr` is never NULL. `fixed_key` is its key if it cannot depend on a runtime param, else NULL.
 */
typedef void sp_expr_visitor(void *data, const sp_expr *expr, const char *fixed_key);

/* A param's value, a type's sizes, or the block. */
void sp_visit_step(const sp_layout *layout, sp_step step, sp_expr_visitor *visit, void *data);
/* All that is in no step and no buffer, except the asserts. */
void sp_visit_launch(const sp_layout *layout, sp_expr_visitor *visit, void *data);
void sp_visit_buffer(const sp_buffer_desc *buffer, sp_expr_visitor *visit, void *data);

#endif
