/* A finding is anything that smemplan says about an input: a syntax error, a plan that does not
 * fit, a race in a recording. */
#ifndef SP_FINDINGS_FINDINGS_H
#define SP_FINDINGS_FINDINGS_H

#include "base/names.h"
#include "base/place.h"
#include "findings/codes.h"

typedef struct sp_finding {
    sp_code code;
    sp_severity severity;
    sp_loc loc;
    const char *message; /* does not name the targets; may hold users' text, unescaped */
    sp_strings targets;  /* all that it holds for; none if it does not depend on one */
    /* For reports that point at a file. They come from `loc` if that is set. */
    const char *file; /* NULL for standard input */
    int line, column; /* 0 if it is about the file as a whole */
    /* Other places that show it, each with a message, a file and a line. */
    struct sp_finding *related;
    int related_count;
    enum { SP_NOT_ACCEPTED, SP_ACCEPTED_BY_FLAG, SP_ACCEPTED_BY_COMMENT } accepted;
} sp_finding;

#define SP_OUT_OF_MEMORY "smemplan: error: out of memory\n"

enum { SP_MAX_REPORTED = 50 };

/* Start with {.arena = arena}. Repeats are dropped, and so is everything past SP_MAX_REPORTED, but
 * `errors` counts every call: compare it before and after a step to learn whether that failed. */
typedef struct {
    sp_arena *arena;
    sp_finding *items;
    int count;
    int64_t errors;
    bool truncated;
    bool muted; /* only count: for trials whose failure is not news */
} sp_findings;

/* Adds a finding with the code bad-input. */
SP_PRINTF(4, 5)
void sp_report(sp_findings *findings, sp_severity severity, sp_loc loc, const char *format, ...);
/* Reports an error and is false, for `return sp_error(...)`. */
#define sp_error(findings, ...) (sp_report(findings, SP_ERROR, __VA_ARGS__), false)
/* True once more errors would be dropped, so that a reader can stop early. */
bool sp_findings_full(const sp_findings *findings);

/* "file:line:column: error: message", the source line and a caret, safe for a terminal. What has
 * no place is put under the program's name. */
void sp_findings_write(sp_text *out, const sp_findings *findings);

/* Adds any finding, with no limit and no test for repeats. The address holds until the next one. */
sp_finding *sp_add_finding(sp_findings *findings, sp_finding finding);
/* What several targets say in the same words at the same place is added once, with all their
 * names. `seen` starts empty and goes with the list. */
void sp_add_for_target(sp_findings *findings, sp_names *seen, sp_finding finding,
                       const char *target);
/* Fills in each file, line and column. A finding with no place is put on `path` (may be NULL). */
void sp_locate_findings(sp_findings *findings, const char *path);
/* The message after the names of its targets. */
const char *sp_finding_text(sp_arena *arena, const sp_finding *finding);

#endif
