/* What the steps of resolving share. Each reports what is wrong, and then gives false. */
#ifndef SP_LAYOUT_RESOLVER_H
#define SP_LAYOUT_RESOLVER_H

#include "layout/resolved.h"

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_layout *layout;
    sp_resolved *out;
} sp_resolver;

/* Evaluates the value of `key`, which must be from `low` to `high`. If the expression is absent,
 * *value stays as it is. */
bool sp_resolve_range(const sp_resolver *r, const sp_expr *expr, const char *key, int64_t low,
                      int64_t high, int64_t *value);
/* The same for an alignment. */
bool sp_resolve_align(const sp_resolver *r, const sp_expr *expr, int64_t *value);
/* A `when`, which holds if it is absent. */
bool sp_resolve_when(const sp_resolver *r, const sp_expr *expr, bool *holds);

/* Everything about a buffer that no other buffer affects. `desc` and `name` are set. */
bool sp_resolve_buffer(const sp_resolver *r, sp_buffer *buffer);
/* The elements that its accesses touch, and the alignment that they need; before padding. */
bool sp_resolve_elements(const sp_resolver *r, sp_buffer *buffer);
/* Their addresses; once its size is known. */
bool sp_resolve_addresses(const sp_resolver *r, sp_buffer *buffer);
/* What buffers do to each other: aliases, held phases and conflicts. */
bool sp_resolve_relations(const sp_resolver *r);

#endif
