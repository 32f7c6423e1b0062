/* Reads the command line. Flags may come before the command, so they are first collected and then
 * held against it. */
#include "cli/usage.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long gives for an operand, and for the first of cli_flags. */
enum { OPERAND = 1, FIRST_FLAG = 256 };

typedef struct {
    const cli_flag *flag;
    const char *value;
} given_flag;

typedef struct {
    given_flag *flags;
    int flag_count;
    sp_strings operands;
} words;

static const char *spelling(cli_context *cli, const cli_flag *flag)
{
    return flag->name ? sp_format(cli->arena, "--%s", flag->name)
                      : sp_format(cli->arena, "-%c", flag->letter);
}

static const cli_flag *flag_for(int code)
{
    for (int i = 0; i < CLI_FLAGS; i++) {
        if (code == FIRST_FLAG + i || (code && code == cli_flags[i].letter))
            return &cli_flags[i];
    }
    return NULL;
}

/* getopt_long would take an abbreviation, which a later flag could make ambiguous. */
static bool is_spelled_out(cli_context *cli, const char *word)
{
    if (strncmp(word, "--", 2) != 0 || !word[2])
        return true;
    sp_guess guess = {.wrong = sp_substring(cli->arena, word, strcspn(word, "="))};
    const char *longer = NULL;
    for (int i = 0; i < CLI_FLAGS; i++) {
        const char *name = spelling(cli, &cli_flags[i]);
        if (!strcmp(name, guess.wrong))
            return true;
        if (!strncmp(name, guess.wrong, strlen(guess.wrong)))
            longer = name;
        sp_guess_offer(&guess, name);
    }
    if (longer)
        guess.best = longer;
    return sp_error(&cli->findings, SP_NOWHERE, "unknown option '%s'%s", guess.wrong,
                    sp_guess_hint(cli->arena, &guess));
}

static bool misused(cli_context *cli, int code, const char *word)
{
    const cli_flag *flag = flag_for(optopt);
    if (!flag)
        return sp_error(&cli->findings, SP_NOWHERE, "unknown option '%s'; see smemplan --help",
                        word);
    return sp_error(&cli->findings, SP_NOWHERE, "%s %s", spelling(cli, flag),
                    code == ':' ? "needs a value" : "takes no value");
}

static bool collect(cli_context *cli, int argc, char **argv, words *found)
{
    struct option longs[CLI_FLAGS + 1] = {{0}};
    sp_text letters = {.arena = cli->arena};
    sp_text_put(&letters, "-:");
    for (int i = 0, count = 0; i < CLI_FLAGS; i++) {
        const cli_flag *flag = &cli_flags[i];
        if (flag->name)
            longs[count++] = (struct option){flag->name, flag->value != NULL, NULL, FIRST_FLAG + i};
        if (flag->letter)
            sp_text_printf(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
    while (optind < argc) {
        const char *word = argv[optind];
        if (!is_spelled_out(cli, word))
            return false;
        int code = getopt_long(argc, argv, letters.data, longs, NULL);
        if (code < 0)
            break;
        if (code == OPERAND)
            *SP_PUSH(cli->arena, found->operands.items, found->operands.count) = optarg;
        else if (flag_for(code))
            *SP_PUSH(cli->arena, found->flags, found->flag_count) =
                (given_flag){flag_for(code), optarg};
        else
            return misused(cli, code, word);
    }
    for (; optind < argc; optind++)
        *SP_PUSH(cli->arena, found->operands.items, found->operands.count) = argv[optind];
    return true;
}

static bool read_number(cli_context *cli, given_flag given, int64_t *value)
{
    const cli_flag *flag = given.flag;
    sp_findings muted = {.arena = cli->arena, .muted = true};
    if (!sp_expr_constant(cli->arena, &muted, given.value, SP_NOWHERE, value))
        return sp_error(&cli->findings, SP_NOWHERE, "%s takes a whole number, not '%s'",
                        spelling(cli, flag), given.value);
    bool low = *value < flag->least;
    return (!low && *value <= flag->most) ||
           sp_error(&cli->findings, SP_NOWHERE, "%s must be at %s %" PRId64 ", not %" PRId64,
                    spelling(cli, flag), low ? "least" : "most", low ? flag->least : flag->most,
                    *value);
}

static bool read_format(cli_context *cli, const cli_command *command, const char *name)
{
    for (int format = 0; format < CLI_FORMATS; format++) {
        cli->options.format = (cli_format)format;
        if (command->formats & 1U << format && !sp_compare_any_case(name, cli_format_names[format]))
            return true;
    }
    return sp_error(&cli->findings, SP_NOWHERE, "%s has no format '%s'; it has %s", command->name,
                    name, cli_formats_of(cli->arena, command));
}

/* A file's name may have commas of its own. */
static void add_names(cli_context *cli, sp_strings *list, const char *text)
{
    const char *separators = access(text, F_OK) ? "," : "";
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, separators);
        *SP_PUSH(cli->arena, list->items, list->count) = sp_substring(cli->arena, text, length);
        text += length;
    } while (*text++);
}

static bool apply(cli_context *cli, const cli_command *command, given_flag given)
{
    void *field = (char *)&cli->options + given.flag->field;
    sp_strings *list = field;
    if (!cli_takes(command, given.flag))
        return sp_error(&cli->findings, SP_NOWHERE, "%s has no option %s; see smemplan %s --help",
                        command->name, spelling(cli, given.flag), command->name);
    switch (given.flag->kind) {
    case CLI_NUMBER:
        return read_number(cli, given, field);
    case CLI_FORMAT:
        return read_format(cli, command, given.value);
    case CLI_SWITCH:
        *(bool *)field = true;
        break;
    case CLI_STRING:
        *(const char **)field = given.value;
        break;
    case CLI_STRINGS:
        *SP_PUSH(cli->arena, list->items, list->count) = given.value;
        break;
    case CLI_NAME_LIST:
        add_names(cli, list, given.value);
        break;
    }
    return true;
}

/* Takes the command off the operands, if the first is one. */
static const cli_command *take_command(sp_strings *operands)
{
    for (int i = 0; operands->count && i < CLI_COMMANDS; i++) {
        if (!strcmp(operands->items[0], cli_commands[i].name)) {
            *operands = (sp_strings){operands->items + 1, operands->count - 1};
            return &cli_commands[i];
        }
    }
    return NULL;
}

/* Without a command, the first operand must at least look like a file. */
static bool starts_with_file(cli_context *cli, sp_strings operands)
{
    if (!operands.count)
        return sp_error(&cli->findings, SP_NOWHERE, "no command or file; see smemplan --help");
    sp_guess guess = {.wrong = operands.items[0]};
    if (!sp_is_identifier(guess.wrong) || !access(guess.wrong, F_OK))
        return true;
    for (int i = 0; i < CLI_COMMANDS; i++)
        sp_guess_offer(&guess, cli_commands[i].name);
    const char *hint = sp_guess_hint(cli->arena, &guess);
    return sp_error(&cli->findings, SP_NOWHERE, "'%s' is neither a command nor a file%s",
                    guess.wrong, *hint ? hint : "; see smemplan --help");
}

static bool check_together(cli_context *cli, const cli_command *command)
{
    const cli_options *flags = &cli->options;
    int count = flags->files.count, most = command->files == CLI_ONE_FILE;
    if (command->files != CLI_NO_FILE && !count)
        return sp_error(&cli->findings, SP_NOWHERE, "%s needs a file: smemplan %s%s", command->name,
                        command->name, command->operands);
    if (command->files != CLI_MANY_FILES && count > most)
        return sp_error(&cli->findings, SP_NOWHERE, "%s takes %s file, so '%s' is unexpected",
                        command->name, most ? "one" : "no", flags->files.items[most]);
    if (flags->targets.count > SP_MAX_TARGETS)
        return sp_error(&cli->findings, SP_NOWHERE, "-t names %d targets, past the limit of %d",
                        flags->targets.count, SP_MAX_TARGETS);
    if (flags->ptxas && !strcmp(flags->ptxas, "-") && count && !strcmp(flags->files.items[0], "-"))
        return sp_error(&cli->findings, SP_NOWHERE,
                        "the layout and the log cannot both be standard input");
    return !flags->kernel || flags->ptxas ||
           sp_error(&cli->findings, SP_NOWHERE,
                    "--kernel chooses from a log, so it needs --ptxas LOG");
}

bool cli_parse(cli_context *cli, int argc, char **argv, const cli_command **command)
{
    cli_options *flags = &cli->options;
    for (int i = 0; i < CLI_FLAGS; i++) {
        if (cli_flags[i].kind == CLI_NUMBER)
            memcpy((char *)flags + cli_flags[i].field, &(int64_t){-1}, sizeof(int64_t));
    }
    words found = {0};
    if (!collect(cli, argc, argv, &found))
        return false;
    *command = take_command(&found.operands);
    flags->files = found.operands;
    for (int i = 0; i < found.flag_count; i++) {
        flags->help |= found.flags[i].flag->field == offsetof(cli_options, help);
        flags->version |= found.flags[i].flag->field == offsetof(cli_options, version);
    }
    if (flags->help || flags->version)
        return true;
    if (!*command && !starts_with_file(cli, flags->files))
        return false;
    *command = *command ? *command : &cli_commands[0];
    bool ok = true;
    for (int i = 0; i < found.flag_count; i++)
        ok &= apply(cli, *command, found.flags[i]);
    if (flags->output && !strcmp(flags->output, "-"))
        flags->output = NULL;
    return ok && check_together(cli, *command);
}
