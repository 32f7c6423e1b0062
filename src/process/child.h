/* Runs the user's program, and waits for it. Several threads may each run one, if they hold back
 * the signals that ask for a stop. */
#ifndef SP_PROCESS_CHILD_H
#define SP_PROCESS_CHILD_H

#include "findings/findings.h"

typedef enum { SP_TO_OUR_OUTPUT, SP_TO_OUR_ERRORS, SP_TO_NOWHERE } sp_child_output;

typedef struct {
    sp_strings command;
    const char *executable; /* NULL if the command's first word says which */
    /* It has our environment but for these: "NAME=value" sets a variable and "NAME" removes one. */
    sp_strings settings;
    sp_child_output output; /* where its standard output goes; the other streams are ours */
} sp_child;

/* Both are 0 if it succeeded. */
typedef struct {
    int status, signal;
} sp_child_end;

/* False after an error: it could not start, or the run was interrupted. */
bool sp_run_child(sp_arena *arena, sp_findings *findings, const sp_child *child, sp_child_end *end);
/* "'./app' failed with status 3". */
const char *sp_say_child_end(sp_arena *arena, const char *name, sp_child_end end);

#endif
