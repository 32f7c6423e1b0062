#include "cli/help.h"

#include "report/text/table.h"

static void add_flag(sp_table *table, const sp_command *command, const sp_option *flag)
{
    sp_text names = {.arena = table->arena};
    if (flag->letter)
        sp_list_add(&names, "-%c", flag->letter);
    if (flag->name)
        sp_list_add(&names, "--%s", flag->name);
    sp_table_cell(table, SP_TONE_BOLD, "%s%s%s", names.data, flag->value ? " " : "",
                  flag->value ? flag->value : "");
    sp_table_cell(table, SP_TONE_PLAIN, "%s",
                  flag->help ? flag->help : sp_formats_of(table->arena, command));
}

void cli_write_help(sp_text *out, const sp_style *style, const sp_command *command)
{
    static const sp_column columns[] = {{"", SP_COLUMN_LEFT}, {"", SP_COLUMN_PROSE}};
    sp_table table = {.arena = out->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; command && i < sp_option_count; i++) {
        if (sp_takes(command, &sp_options[i]))
            add_flag(&table, command, &sp_options[i]);
    }
    for (int i = 0; !command && i < sp_command_count; i++) {
        sp_table_cell(&table, SP_TONE_BOLD, "%s", sp_commands[i].name);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_commands[i].summary);
    }
    sp_paragraph(out, style, SP_TONE_PLAIN, "usage: ", "smemplan %s [options]%s",
                 command ? command->name : "[COMMAND]", command ? command->operands : " [FILE]");
    sp_text_put(out, "\n");
    if (command)
        sp_line(out, style, SP_TONE_PLAIN, 0, "%s: %s.", command->name, command->summary);
    else
        sp_line(out, style, SP_TONE_PLAIN, 0,
                "Plans a CUDA kernel's launch. A FILE alone is planned; - is standard input.");
    sp_text_put(out, "\n");
    sp_table_write(out, style, &table, 2);
    sp_text_put(out, "\n");
    sp_line(out, style, SP_TONE_PLAIN, 0,
            "%sExit status: 0 all is well, 1 the answer is no, 2 bad usage or input, 3 no usable "
            "GPU. See smemplan(1), and smemplan(5) for the layout file.",
            command ? "" : "`smemplan COMMAND --help` lists a command's options. ");
}
