/* A kernel's arguments: those that were given, and those that we make up. */
#ifndef SP_SIM_LAUNCH_ARGUMENTS_H
#define SP_SIM_LAUNCH_ARGUMENTS_H

#include "sim/machine/global.h"

typedef enum { SP_WHOLE_NUMBER, SP_FRACTION, SP_POINTER } sp_field_kind;

/* An argument, or a member of one that the kernel reads. */
typedef struct sp_argument_field {
    sp_argument_name name;
    uint32_t offset, bytes; /* from SP_PARAMETERS_AT; 1, 2, 4 or 8 */
    unsigned uses;
    sp_field_kind kind;
    bool is_given;
    uint32_t fact; /* its bit in marks, or 0 */
    uint64_t value;
} sp_argument_field;

typedef struct {
    sp_argument_field *fields;
    int count;
    sp_parameters parameters;
} sp_arguments;

/* With the request's values, and first choices for the rest. False, with *error, for a bad one. */
bool sp_find_arguments(sp_arena *arena, sp_arena *keep, const sp_sim_request *request,
                       const sp_program *program, sp_arguments *arguments, sp_sim_error *error);
/* Writes the fields' values into the parameters. */
void sp_fill_parameters(const sp_arguments *arguments);
/* Tells a run which argument each bit of its marks stands for. */
void sp_name_arguments(const sp_arguments *arguments, sp_sim_run *run);
/* "argument 2 = 0, argument 3+16 = 1": the values in `others` that are not those in `fields`. */
const char *sp_differing_arguments(sp_arena *arena, const sp_argument_field *fields,
                                   const sp_argument_field *others, int count);
/* Lists what was made up in the launch's `simulated`. */
void sp_list_made_up(const sp_arguments *arguments, sp_sim_run *run);

#endif
