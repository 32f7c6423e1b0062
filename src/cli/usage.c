#include "cli/usage.h"

#include "base/arith.h"
#include "report/phrases.h"
#include "report/text/table.h"

enum { TEXT_OR_JSON = 1U << CLI_TEXT | 1U << CLI_JSON };

const char *const cli_format_names[] = {"text", "json", "svg", "github", "sarif", "csv"};

const cli_command cli_commands[] = {
    {"plan", cli_plan, " FILE", CLI_ONE_FILE, TEXT_OR_JSON | 1U << CLI_SVG,
     "offsets, launch bytes, fit and occupancy for each target"},
    {"check", cli_check, " FILE|FOLDER...", CLI_MANY_FILES,
     TEXT_OR_JSON | 1U << CLI_GITHUB | 1U << CLI_SARIF,
     "the same verdicts for CI; quiet when all is well"},
    {"fit", cli_fit, " FILE --vary NAME=VALUES...", CLI_ONE_FILE, TEXT_OR_JSON,
     "the best values of some params that still fit"},
    {"header", cli_header, " FILE", CLI_ONE_FILE, 1U << CLI_TEXT,
     "one C and CUDA header for host and device"},
    {"occupancy", cli_occupancy, " --threads N", CLI_NO_FILE, TEXT_OR_JSON,
     "the calculator, with no layout file"},
    {"device", cli_device, "", CLI_NO_FILE, TEXT_OR_JSON,
     "a GPU's limits, by default the local one's"},
    {"verify", cli_verify, " FILE", CLI_ONE_FILE, TEXT_OR_JSON,
     "probe kernels test the plan on the local GPU"},
    {"pack", cli_pack, " FILE.csv", CLI_ONE_FILE, TEXT_OR_JSON | 1U << CLI_CSV,
     "the packer alone, on MiniMalloc's CSV"},
};

/* In the order of that table. */
enum {
    PLAN = 1 << 0,
    CHECK = 1 << 1,
    FIT = 1 << 2,
    HEADER = 1 << 3,
    OCCUPANCY = 1 << 4,
    DEVICE = 1 << 5,
    VERIFY = 1 << 6,
    PACK = 1 << 7,
    LAYOUTS = PLAN | CHECK | FIT | HEADER | VERIFY,
    LOGS = PLAN | CHECK | OCCUPANCY | VERIFY,
    ALL = LAYOUTS | OCCUPANCY | DEVICE | PACK
};

#define FIELD(name) offsetof(cli_options, name)

const cli_flag cli_flags[] = {
    {"vary", 0, CLI_STRINGS, FIELD(vary), FIT, "NAME=VALUES",
     "a param to vary: 1..8, 32..1024:32, 64,128,256 or pow2:1..4096", 0, 0},
    {"maximize", 0, CLI_STRING, FIELD(maximize), FIT, "EXPR",
     "what to make largest; may use bytes, blocks_per_sm and warps_per_sm", 0, 0},
    {"min-blocks", 0, CLI_NUMBER, FIELD(min_blocks), FIT, "N", "require this many blocks per SM", 0,
     SP_MAX_BYTES},
    {"max-bytes", 0, CLI_NUMBER, FIELD(max_bytes), FIT, "N",
     "allow at most this many bytes, static ones included", 0, SP_MAX_BYTES},
    {"threads", 0, CLI_NUMBER, FIELD(threads), OCCUPANCY, "N", "threads per block", 1,
     SP_MAX_BYTES},
    {"registers", 0, CLI_NUMBER, FIELD(registers), OCCUPANCY, "N", "registers per thread", 0,
     SP_MAX_BYTES},
    {"dynamic", 0, CLI_NUMBER, FIELD(dynamic_bytes), OCCUPANCY, "BYTES", "dynamic shared memory", 0,
     SP_MAX_BYTES},
    {"static", 0, CLI_NUMBER, FIELD(static_bytes), OCCUPANCY, "BYTES",
     "static shared memory, as ptxas reports it", 0, SP_MAX_BYTES},
    {"barriers", 0, CLI_NUMBER, FIELD(barriers), OCCUPANCY, "N", "named barriers used (1)", 0,
     SP_MAX_BARRIERS},
    {"carveout", 0, CLI_NUMBER, FIELD(carveout), OCCUPANCY, "PERCENT", "the preferred carveout", -1,
     100},
    {"sweep", 0, CLI_STRING, FIELD(sweep), OCCUPANCY, "AXIS",
     "occupancy over all values of threads, registers or shared", 0, 0},
    {"list", 0, CLI_SWITCH, FIELD(list), DEVICE, NULL, "list the built-in targets", 0, 0},
    {"capacity", 0, CLI_NUMBER, FIELD(capacity), PACK, "N",
     "stop at the first packing within N bytes", 0, INT64_MAX},
    {"header", 0, CLI_STRING, FIELD(header), CHECK, "FILE", "fail if this header is stale", 0, 0},
    {"prefix", 0, CLI_STRING, FIELD(prefix), HEADER, "NAME",
     "start the generated names with this instead of the layout's name", 0, 0},
    {"target", 't', CLI_NAME_LIST, FIELD(targets), ALL & ~PACK, "TARGET",
     "sm_86, H100, native or a saved .json; repeat it, or use commas", 0, 0},
    {NULL, 'D', CLI_STRINGS, FIELD(defines), LAYOUTS, "NAME=VALUE", "replace a param or a type", 0,
     0},
    {"no-overlap", 0, CLI_SWITCH, FIELD(no_overlap), LAYOUTS, NULL,
     "give every buffer its own bytes, for hunting races", 0, 0},
    {"effort", 0, CLI_NUMBER, FIELD(effort), LAYOUTS | PACK, "N",
     "bound the search, in units of about a millisecond (1000; pack 10000)", 0, INT64_MAX},
    {"grid", 0, CLI_NUMBER, FIELD(grid), PLAN | CHECK, "N", "blocks in the launch, for waves", 1,
     SP_MAX_BYTES},
    {"ptxas", 0, CLI_STRING, FIELD(ptxas), LOGS, "LOG",
     "take registers, barriers and static bytes from nvcc -Xptxas -v", 0, 0},
    {"kernel", 0, CLI_STRING, FIELD(kernel), LOGS, "NAME", "which of the log's kernels", 0, 0},
    {"format", 'f', CLI_FORMAT, FIELD(format), ALL, "FORMAT", NULL, 0, 0},
    {"output", 'o', CLI_STRING, FIELD(output), ALL, "FILE", "write the result there", 0, 0},
    {"help", 'h', CLI_SWITCH, FIELD(help), ALL, NULL, "show this help", 0, 0},
    {"version", 0, CLI_SWITCH, FIELD(version), ALL, NULL, "show the release", 0, 0},
};

bool cli_takes(const cli_command *command, const cli_flag *flag)
{
    return flag->commands & 1U << (command - cli_commands);
}

const char *cli_formats_of(sp_arena *arena, const cli_command *command)
{
    sp_text list = {.arena = arena};
    for (int format = 0; format < CLI_FORMATS; format++) {
        if (command->formats & 1U << format)
            sp_list_add(&list, "%s", cli_format_names[format]);
    }
    return list.data;
}

static void add_flag(sp_table *table, const cli_command *command, const cli_flag *flag)
{
    sp_text names = {.arena = table->arena};
    if (flag->letter)
        sp_list_add(&names, "-%c", flag->letter);
    if (flag->name)
        sp_list_add(&names, "--%s", flag->name);
    sp_table_cell(table, SP_TONE_BOLD, "%s%s%s", names.data, flag->value ? " " : "",
                  flag->value ? flag->value : "");
    sp_table_cell(table, SP_TONE_PLAIN, "%s",
                  flag->help ? flag->help : cli_formats_of(table->arena, command));
}

void cli_write_help(sp_text *out, const sp_style *style, const cli_command *command)
{
    static const sp_column columns[] = {{"", SP_COLUMN_LEFT}, {"", SP_COLUMN_PROSE}};
    sp_table table = {.arena = out->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (int i = 0; command && i < CLI_FLAGS; i++) {
        if (cli_takes(command, &cli_flags[i]))
            add_flag(&table, command, &cli_flags[i]);
    }
    for (int i = 0; !command && i < CLI_COMMANDS; i++) {
        sp_table_cell(&table, SP_TONE_BOLD, "%s", cli_commands[i].name);
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", cli_commands[i].summary);
    }
    sp_paragraph(out, style, SP_TONE_PLAIN, "usage: ", "smemplan %s%s [options]",
                 command ? command->name : "[COMMAND]", command ? command->operands : " [FILE]");
    sp_text_put(out, "\n");
    if (command)
        sp_line(out, style, SP_TONE_PLAIN, 0, "%s: %s.", command->name, command->summary);
    else
        sp_line(
            out, style, SP_TONE_PLAIN, 0,
            "Plans a CUDA kernel's shared memory. A FILE alone is planned; - is standard input.");
    sp_text_put(out, "\n");
    sp_table_write(out, style, &table, 2);
    sp_text_put(out, "\n");
    sp_line(out, style, SP_TONE_PLAIN, 0,
            "%sExit status: 0 all is well, 1 the answer is no, 2 bad usage or input, 3 no usable "
            "GPU. See smemplan(1), and smemplan(5) for the layout file.",
            command ? "" : "`smemplan COMMAND --help` lists a command's options. ");
}
