/* The commands and their options: one table of each, which the program and the library share. */
#ifndef SP_OPS_COMMANDS_H
#define SP_OPS_COMMANDS_H

#include "ops/ops.h"

typedef struct {
    const char *name;
    sp_status (*run)(const sp_request *request, sp_result *result);
    const char *operands; /* as the help shows them */
    enum { SP_NO_FILE, SP_ONE_FILE, SP_MANY_FILES, SP_ANY_WORDS } files;
    unsigned formats; /* 1 << sp_output_format */
    const char *summary;
} sp_command;

typedef struct {
    const char *name; /* without its dashes; NULL if it has only a letter */
    char letter;
    enum {
        SP_SWITCH,
        SP_NUMBER,
        SP_STRING,
        SP_STRINGS,
        SP_ASSIGNMENTS,
        SP_NAME_LIST,
        SP_TARGET_LIST,
        SP_FORMAT
    } kind;
    size_t field;      /* its place in sp_request */
    unsigned commands; /* 1 << the index of each that takes it */
    const char *value, *help;
    int64_t least, most;
} sp_option;

extern const sp_command sp_commands[];
extern const sp_option sp_options[];
extern const int sp_command_count, sp_option_count;
extern const char *const sp_format_names[SP_AS_COUNT];

/* NULL if there is none of that name. */
const sp_command *sp_find_command(const char *name);
bool sp_takes(const sp_command *command, const sp_option *option);
/* "--target", or "-D". */
const char *sp_option_spelling(sp_arena *arena, const sp_option *option);
/* "text, json, svg". */
const char *sp_formats_of(sp_arena *arena, const sp_command *command);

#endif
