/* The candidates of `fit`: sets of values to try for some of a layout's params and types. They are
 * every combination of the axes' values, or else the rows of a list. Either way they are numbered
 * from 0, so that the earlier one wins a tie. */
#ifndef SP_LAYOUT_CANDIDATES_H
#define SP_LAYOUT_CANDIDATES_H

#include "layout/layout.h"

/* In a list, where a row leaves the layout's own value as it is. */
#define SP_NOT_GIVEN INT64_MIN

/* A varied param or type. Its values are in order of preference; in a list, one for each row. */
typedef struct {
    const char *name;
    int param;             /* -1 for a type */
    sp_strings type_names; /* a type's values are indices among these */
    int64_t count;
    int64_t *values; /* NULL for a range, which counts down from `top` */
    int64_t top, step;
    bool optional;      /* a value may be SP_NOT_GIVEN */
    int64_t stride;     /* candidates from one of its values to the next */
    const int *written; /* the values' places, in the order of the flag; NULL for the reverse */
} sp_axis;

typedef struct {
    sp_axis *axes;
    int axis_count;
    int64_t count;
    bool is_list;
} sp_candidates;

int64_t sp_axis_value(const sp_axis *axis, int64_t candidate);
bool sp_axis_is_given(const sp_axis *axis, int64_t candidate);
/* A number or a type's name; "" if it is not given. */
const char *sp_axis_text(sp_arena *arena, const sp_axis *axis, int64_t candidate);
/* The candidate that comes `position`th as the user wrote them, the first axis changing slowest. */
int64_t sp_candidate_as_written(const sp_candidates *candidates, int64_t position);

/* Starts the axis of the param or type that a flag or a file names. False after an error. */
bool sp_start_axis(sp_findings *findings, const sp_layout *layout, const char *name, sp_loc loc,
                   sp_axis *axis);

/* A layout that is bound with one candidate after another. Start with all but `bound`, `number` and
 * `numbers`. `arena` is for this alone. */
typedef struct {
    sp_arena *arena;
    const sp_layout *layout;
    const sp_target_desc *entry;
    sp_strings defines;
    const sp_instance *instance; /* whose values win over a candidate's; may be NULL */
    const sp_candidates *candidates;
    sp_layout *bound;
    int64_t number;
    sp_expr **numbers; /* in `bound`: the value of each axis that is a given param, else NULL */
} sp_binding;

/* Makes `bound` what sp_layout_bind() gives with the candidate's values as the last defines. It
 * binds anew only for other types, or another set of given params. False after an error. */
bool sp_bind_candidate(sp_binding *binding, sp_findings *findings, int64_t candidate);

#endif
