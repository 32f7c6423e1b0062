/* Flags may come before the command, so they are first collected and then held against it. */
#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long gives for an operand, and for the first of sp_options. */
enum { OPERAND = 1, FIRST_FLAG = 256 };

typedef struct {
    const sp_option *flag;
    const char *value;
} given_flag;

typedef struct {
    given_flag *flags;
    int flag_count;
    sp_strings operands;
    int last_operands; /* how many of them came after "--" */
} words;

static const sp_option *flag_for(int code)
{
    for (int i = 0; i < sp_option_count; i++) {
        if (code == FIRST_FLAG + i || (code && code == sp_options[i].letter))
            return &sp_options[i];
    }
    return NULL;
}

static bool misused(sp_findings *findings, int code, const char *word)
{
    const sp_option *flag = flag_for(optopt);
    if (!flag)
        return sp_error(findings, SP_NOWHERE, "unknown option '%s'; see smemplan --help", word);
    return sp_error(findings, SP_NOWHERE, "%s %s", sp_option_spelling(findings->arena, flag),
                    code == ':' ? "needs a value" : "takes no value");
}

static bool collect(sp_findings *findings, int argc, char **argv, words *found)
{
    struct option *longs = SP_NEW(findings->arena, struct option, sp_option_count + 1);
    sp_text letters = {.arena = findings->arena};
    sp_text_put(&letters, "-:");
    for (int i = 0, count = 0; i < sp_option_count; i++) {
        const sp_option *flag = &sp_options[i];
        if (flag->name)
            longs[count++] = (struct option){flag->name, flag->value != NULL, NULL, FIRST_FLAG + i};
        if (flag->letter)
            sp_text_printf(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
    while (optind < argc) {
        const char *word = argv[optind];
        /* getopt_long would take an abbreviation, which a later flag could make ambiguous. */
        if (!strncmp(word, "--", 2) && word[2] &&
            !sp_find_option(findings, sp_substring(findings->arena, word, strcspn(word, "="))))
            return false;
        int code = getopt_long(argc, argv, letters.data, longs, NULL);
        if (code < 0)
            break;
        if (code == OPERAND)
            *SP_PUSH(findings->arena, found->operands.items, found->operands.count) = optarg;
        else if (flag_for(code))
            *SP_PUSH(findings->arena, found->flags, found->flag_count) =
                (given_flag){flag_for(code), optarg};
        else
            return misused(findings, code, word);
    }
    found->last_operands = argc - optind;
    for (; optind < argc; optind++)
        *SP_PUSH(findings->arena, found->operands.items, found->operands.count) = argv[optind];
    return true;
}

/* Without a command, the first operand must at least look like a file. */
static bool starts_with_file(sp_findings *findings, sp_strings operands)
{
    if (!operands.count)
        return sp_error(findings, SP_NOWHERE, "no command or file; see smemplan --help");
    sp_guess guess = {.wrong = operands.items[0]};
    if (!sp_is_identifier(guess.wrong) || !access(guess.wrong, F_OK))
        return true;
    for (int i = 0; i < sp_command_count; i++)
        sp_guess_offer(&guess, sp_commands[i].name);
    const char *hint = sp_guess_hint(findings->arena, &guess);
    return sp_error(findings, SP_NOWHERE, "'%s' is neither a command nor a file%s", guess.wrong,
                    *hint ? hint : "; see smemplan --help");
}

/* With no -f, the name of the output file says which format is wanted. */
static bool choose_format_by_name(sp_findings *findings, const sp_command *command,
                                  sp_request *request)
{
    static const char *const endings[SP_AS_COUNT] = {[SP_AS_JSON] = ".json",
                                                     [SP_AS_SVG] = ".svg",
                                                     [SP_AS_SARIF] = ".sarif",
                                                     [SP_AS_CSV] = ".csv",
                                                     [SP_AS_MARKDOWN] = ".md"};
    const char *ending = strrchr(request->output, '.');
    for (int format = 0; ending && format < SP_AS_COUNT; format++) {
        if (!endings[format] || sp_compare_any_case(ending, endings[format]))
            continue;
        if (!(command->formats & 1U << format))
            return sp_error(findings, SP_NOWHERE,
                            "%s has no format '%s', which the name '%s' asks for; name another "
                            "file, or choose with -f: %s",
                            command->name, sp_format_names[format], request->output,
                            sp_formats_of(findings->arena, command));
        request->format = (sp_output_format)format;
    }
    return true;
}

bool cli_parse(sp_findings *findings, int argc, char **argv, sp_request *request,
               const sp_command **command)
{
    words found = {0};
    if (!collect(findings, argc, argv, &found))
        return false;
    request->files = found.operands;
    *command = found.operands.count ? sp_find_command(found.operands.items[0]) : NULL;
    if (*command)
        request->files = (sp_strings){found.operands.items + 1, found.operands.count - 1};
    request->runs_program = found.last_operands && found.last_operands == request->files.count;
    bool has_format = false;
    for (int i = 0; i < found.flag_count; i++) {
        has_format |= found.flags[i].flag->kind == SP_FORMAT;
        request->help |= found.flags[i].flag->field == offsetof(sp_request, help);
        request->version |= found.flags[i].flag->field == offsetof(sp_request, version);
    }
    if (request->help || request->version)
        return true;
    if (!*command && !starts_with_file(findings, request->files))
        return false;
    *command = *command ? *command : sp_find_command("plan");
    bool ok = true;
    for (int i = 0; i < found.flag_count; i++)
        ok &= sp_set_option(request, findings, *command, found.flags[i].flag, found.flags[i].value);
    request->to_stdout = request->output && !strcmp(request->output, "-");
    if (request->to_stdout)
        request->output = NULL;
    if (request->output && !has_format)
        ok &= choose_format_by_name(findings, *command, request);
    return ok;
}
