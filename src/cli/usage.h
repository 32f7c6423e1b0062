/* The commands and flags: one table of each, from which both parsing and help work. */
#ifndef SP_CLI_USAGE_H
#define SP_CLI_USAGE_H

#include "cli/cli.h"

typedef struct {
    const char *name;
    cli_status (*run)(cli_context *);
    const char *operands; /* as the help shows them */
    enum { CLI_NO_FILE, CLI_ONE_FILE, CLI_MANY_FILES } files;
    unsigned formats; /* 1 << cli_format */
    const char *summary;
} cli_command;

typedef struct {
    const char *name; /* without its dashes; NULL if it has only a letter */
    char letter;
    enum { CLI_SWITCH, CLI_NUMBER, CLI_STRING, CLI_STRINGS, CLI_NAME_LIST, CLI_FORMAT } kind;
    size_t field;      /* its place in cli_options */
    unsigned commands; /* 1 << the index of each that takes it */
    const char *value, *help;
    int64_t least, most;
} cli_flag;

enum { CLI_COMMANDS = 8, CLI_FLAGS = 26, CLI_FORMATS = CLI_CSV + 1 };
extern const cli_command cli_commands[CLI_COMMANDS];
extern const cli_flag cli_flags[CLI_FLAGS];
extern const char *const cli_format_names[CLI_FORMATS];

bool cli_takes(const cli_command *command, const cli_flag *flag);
/* "text, json, svg". */
const char *cli_formats_of(sp_arena *arena, const cli_command *command);
/* The whole program's, if `command` is NULL. */
void cli_write_help(sp_text *out, const sp_style *style, const cli_command *command);

/* options.c: fills in cli->options. *command is NULL if only help or the version is asked for.
 * False after an error. */
bool cli_parse(cli_context *cli, int argc, char **argv, const cli_command **command);

#endif
