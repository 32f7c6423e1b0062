/* Whether a launch ran with a traced header of the layout, and with which of its instances. */
#ifndef SP_LIFETIMES_MATCH_H
#define SP_LIFETIMES_MATCH_H

#include "judge/survey.h"
#include "plan/apart.h"

/* From the furthest to the nearest. */
typedef enum {
    SP_NO_MARK,
    SP_OTHER_LAYOUT,
    SP_OTHER_SIZES,
    SP_SEVERAL_INSTANCES, /* the launch does not tell which */
    SP_SEVERAL_ARENAS,    /* the kernel declares more than one, in other places or of other sizes */
    SP_MATCHED
} sp_match_kind;

typedef struct {
    sp_match_kind kind;
    int instance;  /* an index into the candidates */
    uint32_t base; /* of the arena in the window */
} sp_match;

/* `candidates` are the arenas that the layout's traced header has. With `by_size`, a kernel that
 * declares its arena itself, and so leaves no mark, matches by its dynamic bytes. */
sp_match sp_match_launch(const sp_survey *survey, const sp_apart *const *candidates, int count,
                         bool by_size);
/* What is not known of a launch that is the layout's and does not match, with the cure. */
const char *sp_why_not_matched(sp_match_kind kind);

#endif
