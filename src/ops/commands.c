#include "ops/commands.h"

#include "base/arith.h"

#include <string.h>

enum { TEXT_OR_JSON = 1U << SP_AS_TEXT | 1U << SP_AS_JSON };
enum { FOR_CI = 1U << SP_AS_GITHUB | 1U << SP_AS_SARIF };

const char *const sp_format_names[] = {"text", "json", "svg", "github", "sarif", "csv", "markdown"};

const sp_command sp_commands[] = {
    {"plan", sp_op_plan, " FILE", SP_ONE_FILE, TEXT_OR_JSON | 1U << SP_AS_SVG,
     "offsets, launch bytes, fit and occupancy for each target"},
    {"check", sp_op_check, " FILE|FOLDER...", SP_MANY_FILES, TEXT_OR_JSON | FOR_CI,
     "guard layouts and their headers in CI; quiet when all is well"},
    {"fit", sp_op_fit, " FILE --vary NAME=VALUES...", SP_ONE_FILE, TEXT_OR_JSON | 1U << SP_AS_CSV,
     "the best params and types that still fit"},
    {"header", sp_op_header, " FILE", SP_ONE_FILE, 1U << SP_AS_TEXT,
     "one C and CUDA header for host and device"},
    {"occupancy", sp_op_occupancy, " --threads N", SP_NO_FILE, TEXT_OR_JSON,
     "the calculator, with no layout file"},
    {"device", sp_op_device, "", SP_NO_FILE, TEXT_OR_JSON,
     "a GPU's limits, by default the local one's"},
    {"verify", sp_op_verify, " FILE", SP_ONE_FILE, TEXT_OR_JSON,
     "probe kernels test the plan on the local GPU"},
    {"pack", sp_op_pack, " FILE.csv", SP_ONE_FILE, TEXT_OR_JSON | 1U << SP_AS_CSV,
     "the packer alone, on MiniMalloc's CSV"},
    {"scan", sp_op_scan, " FILE|FOLDER...", SP_MANY_FILES,
     TEXT_OR_JSON | 1U << SP_AS_CSV | 1U << SP_AS_MARKDOWN | FOR_CI,
     "the kernels of a binary, wheel, log or Triton cache, on each target"},
    {"trace", sp_op_trace, " -- PROGRAM [ARGUMENT...]", SP_ANY_WORDS,
     TEXT_OR_JSON | FOR_CI | 1U << SP_AS_SVG,
     "run a program on a GPU, and find its races and wrong lifetimes"},
    {"explain", sp_op_explain, " [CODE...]", SP_ANY_WORDS, 1U << SP_AS_TEXT | 1U << SP_AS_MARKDOWN,
     "what a finding's code means, and how to fix it"},
    {"simulate", sp_op_simulate, " [FILE... | -- PROGRAM [ARGUMENT...]]", SP_ANY_WORDS,
     TEXT_OR_JSON | FOR_CI | 1U << SP_AS_SVG,
     "find a kernel's races, overruns and hangs, with no GPU"},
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
    SCAN = 1 << 8,
    TRACE = 1 << 9,
    EXPLAIN = 1 << 10,
    SIMULATE = 1 << 11,
    RUNS = TRACE | SIMULATE,
    LAYOUTS = PLAN | CHECK | FIT | HEADER | VERIFY | RUNS,
    LOGS = PLAN | CHECK | FIT | OCCUPANCY | VERIFY,
    ALL = LAYOUTS | OCCUPANCY | DEVICE | PACK | SCAN | EXPLAIN
};

#define FIELD(name) offsetof(sp_request, name)

const sp_option sp_options[] = {
    {"vary", 0, SP_ASSIGNMENTS, FIELD(vary), FIT, "NAME=VALUES",
     "a param or a type to vary: 1..8, 32..1024:32, 64,128, pow2:1..4096 or half,float", 0, 0},
    {"maximize", 0, SP_STRING, FIELD(maximize), FIT, "EXPR",
     "what to make largest; may use bytes, blocks_per_sm, warps_per_sm, resident_blocks and "
     "tensor_columns",
     0, 0},
    {"candidates", 0, SP_STRING, FIELD(candidates), FIT, "FILE",
     "judge this JSON list or CSV table, in place of --vary", 0, 0},
    {"all", 0, SP_SWITCH, FIELD(all), FIT, NULL, "list every candidate with its verdict", 0, 0},
    {"min-blocks", 0, SP_NUMBER, FIELD(min_blocks), FIT, "N", "require this many blocks per SM", 0,
     SP_MAX_BYTES},
    {"max-bytes", 0, SP_NUMBER, FIELD(max_bytes), FIT, "N",
     "allow at most this many bytes, static ones included", 0, SP_MAX_BYTES},
    {"threads", 0, SP_NUMBER, FIELD(threads), OCCUPANCY | SCAN, "N", "threads per block", 1,
     SP_MAX_BYTES},
    {"registers", 0, SP_NUMBER, FIELD(registers), OCCUPANCY, "N", "registers per thread", 0,
     SP_MAX_BYTES},
    {"dynamic", 0, SP_NUMBER, FIELD(dynamic_bytes), OCCUPANCY | SCAN, "BYTES",
     "dynamic shared memory", 0, SP_MAX_BYTES},
    {"static", 0, SP_NUMBER, FIELD(static_bytes), OCCUPANCY, "BYTES",
     "static shared memory, as ptxas reports it", 0, SP_MAX_BYTES},
    {"barriers", 0, SP_NUMBER, FIELD(barriers), OCCUPANCY, "N", "named barriers used (1)", 0,
     SP_MAX_BARRIERS},
    {"carveout", 0, SP_NUMBER, FIELD(carveout), OCCUPANCY, "PERCENT", "the preferred carveout", -1,
     100},
    {"cluster", 0, SP_NUMBER, FIELD(cluster), OCCUPANCY, "N", "blocks in a cluster", 1,
     SP_MAX_BYTES},
    {"cooperative", 0, SP_SWITCH, FIELD(cooperative), OCCUPANCY, NULL,
     "the grid must be resident all at once", 0, 0},
    {"warpgroups", 0, SP_NAME_LIST, FIELD(warpgroups), OCCUPANCY, "N,N...",
     "each warpgroup's registers after setmaxnreg", 0, 0},
    {"sweep", 0, SP_STRING, FIELD(sweep), OCCUPANCY, "AXIS",
     "occupancy over all values of threads, registers or shared", 0, 0},
    {"list", 0, SP_SWITCH, FIELD(list), DEVICE, NULL, "list the built-in targets", 0, 0},
    {"capacity", 0, SP_NUMBER, FIELD(capacity), PACK, "N",
     "stop at the first packing within N bytes", 0, INT64_MAX},
    {"header", 0, SP_STRING, FIELD(header), CHECK, "FILE", "fail if this header is stale", 0, 0},
    {"simulate", 0, SP_SWITCH, FIELD(simulate), CHECK, NULL,
     "build each layout's source, and run its kernel on the CPU", 0, 0},
    {"prefix", 0, SP_STRING, FIELD(prefix), HEADER, "NAME",
     "start the generated names with this instead of the layout's name", 0, 0},
    {"trace", 0, SP_SWITCH, FIELD(trace), HEADER, NULL,
     "keep the buffers apart, for a build that smemplan trace runs", 0, 0},
    {"launches", 0, SP_STRING, FIELD(launches_file), SCAN, "FILE",
     "each kernel's threads and dynamic bytes, as a JSON list", 0, 0},
    {"baseline", 0, SP_STRING, FIELD(baseline), SCAN, "PATH",
     "compare with an earlier scan's JSON, or an earlier build", 0, 0},
    {"fail-on", 0, SP_NAME_LIST, FIELD(fail_on), SCAN, "WHAT",
     "regressions: occupancy and stack (the default), registers, shared, or none", 0, 0},
    {"driver", 0, SP_STRING, FIELD(driver), SCAN, "VERSION",
     "fail on code that this driver cannot load, such as 535", 0, 0},
    {"require", 0, SP_NAME_LIST, FIELD(require), SCAN, "WHAT",
     "native: no code is compiled at load; complete: no kernel lacks code", 0, 0},
    {"summary", 0, SP_SWITCH, FIELD(summary), SCAN, NULL,
     "only the matrix of libraries and targets", 0, 0},
    {"sort", 0, SP_STRING, FIELD(sort), SCAN, "KEY",
     "list the kernels by name, registers, shared, stack or occupancy", 0, 0},
    {"all", 0, SP_SWITCH, FIELD(all), SCAN, NULL, "list every kernel", 0, 0},
    {"jobs", 'j', SP_NUMBER, FIELD(jobs), SCAN, "N", "threads that read (one for each core)", 1,
     256},
    {"threads", 0, SP_NUMBER, FIELD(threads), SIMULATE, "SHAPE", "the block, as in 256 or 32x8", 1,
     SP_MAX_BYTES},
    {"grid", 0, SP_NUMBER, FIELD(grid), SIMULATE, "SHAPE", "the grid (one cluster)", 1, INT64_MAX},
    {"cluster", 0, SP_NUMBER, FIELD(cluster), SIMULATE, "SHAPE", "blocks in a cluster", 1,
     SP_MAX_BYTES},
    {"dynamic", 0, SP_NUMBER, FIELD(dynamic_bytes), SIMULATE, "BYTES",
     "dynamic shared memory (what the kernel needs)", 0, SP_MAX_BYTES},
    {"arg", 0, SP_STRINGS, FIELD(arguments), SIMULATE, "INDEX=VALUE",
     "an argument of the kernel, from 0; the others are made up", 0, 0},
    {"launch-file", 0, SP_STRING, FIELD(launches_file), SIMULATE, "FILE",
     "each kernel's block, dynamic bytes and arguments, as a JSON list", 0, 0},
    {"blocks", 0, SP_NUMBER, FIELD(block_count), SIMULATE, "N",
     "run exactly the first N blocks of each launch", 1, INT32_MAX},
    {"launches", 0, SP_NUMBER, FIELD(launch_count), SIMULATE, "N",
     "launches to judge of each kernel and shape in a program (1)", 1, 1000000},
    {"budget", 0, SP_NUMBER, FIELD(budget), CHECK | SIMULATE, "N",
     "millions of warp instructions for a launch (100)", 1, 1000000},
    {"nvcc-flags", 0, SP_STRINGS, FIELD(nvcc_flags), CHECK | SIMULATE, "FLAGS",
     "compile .cu files with these", 0, 0},
    {NULL, 'p', SP_STRING, FIELD(build_folder), CHECK | SIMULATE, "FOLDER",
     "take nvcc's flags from the compile_commands.json there", 0, 0},
    {"jobs", 'j', SP_NUMBER, FIELD(jobs), CHECK | SIMULATE, "N",
     "threads to work on (one for each core)", 1, 256},
    {"layout", 0, SP_STRING, FIELD(layout), RUNS, "FILE", "the layout to test", 0, 0},
    {"header", 0, SP_STRING, FIELD(header), RUNS, "FILE",
     "take the real offsets from the header that ships", 0, 0},
    {"launches", 0, SP_NUMBER, FIELD(launch_count), TRACE, "N",
     "launches to record of each kernel (1)", 1, 1000000},
    {"blocks", 0, SP_NUMBER, FIELD(block_count), TRACE, "N", "blocks to record of each launch (1)",
     1, 1000000},
    {"save", 0, SP_STRING, FIELD(save), RUNS, "FILE", "keep the recording", 0, 0},
    {"load", 0, SP_STRING, FIELD(load), TRACE, "FILE", "judge a saved recording, with no GPU", 0,
     0},
    {"strict", 0, SP_SWITCH, FIELD(strict), CHECK | RUNS, NULL, "warnings fail too", 0, 0},
    {"allow", 0, SP_NAME_LIST, FIELD(allow), CHECK | RUNS, "CODES",
     "accept findings with these codes, or the verdict inconclusive; use commas", 0, 0},
    {"emit-layout", 0, SP_SWITCH, FIELD(emit_layout), SCAN | RUNS, NULL,
     "write a starter layout for one kernel", 0, 0},
    {"target", 't', SP_TARGET_LIST, FIELD(targets), ALL & ~(PACK | EXPLAIN), "TARGET",
     "sm_86, H100, native or a saved .json; repeat it, or use commas", 0, 0},
    {NULL, 'D', SP_ASSIGNMENTS, FIELD(defines), LAYOUTS, "NAME=VALUE", "replace a param or a type",
     0, 0},
    {"no-overlap", 0, SP_SWITCH, FIELD(no_overlap), LAYOUTS, NULL,
     "give every buffer its own bytes, for hunting races", 0, 0},
    {"effort", 0, SP_NUMBER, FIELD(effort), LAYOUTS | PACK, "N",
     "bound the search, in units of about a millisecond (1000; pack 10000)", 0, INT64_MAX},
    {"grid", 0, SP_NUMBER, FIELD(grid), PLAN | CHECK | OCCUPANCY, "N",
     "blocks in the launch, for waves", 1, INT64_MAX},
    {"ptxas", 0, SP_STRINGS, FIELD(logs), LOGS, "LOG",
     "take registers, barriers and static bytes from a log of nvcc -Xptxas -v", 0, 0},
    {"binary", 0, SP_STRINGS, FIELD(binaries), LOGS, "PATH",
     "take them from a binary, or anything else that scan reads", 0, 0},
    {"kernel", 0, SP_STRING, FIELD(kernel), LOGS | SCAN | RUNS, "NAME",
     "a kernel's plain, C++ or mangled name, or a glob", 0, 0},
    {"format", 'f', SP_FORMAT, FIELD(format), ALL, "FORMAT", NULL, 0, 0},
    {"output", 'o', SP_STRING, FIELD(output), ALL, "FILE", "write the result there", 0, 0},
    {"force", 0, SP_SWITCH, FIELD(force), ALL, NULL,
     "replace a file even if it is not an earlier output of this kind", 0, 0},
    {"help", 'h', SP_SWITCH, FIELD(help), ALL, NULL, "show this help", 0, 0},
    {"version", 0, SP_SWITCH, FIELD(version), ALL, NULL, "show the release", 0, 0},
};

const int sp_command_count = SP_COUNT(sp_commands), sp_option_count = SP_COUNT(sp_options);

const sp_command *sp_find_command(const char *name)
{
    for (int i = 0; i < sp_command_count; i++) {
        if (!strcmp(name, sp_commands[i].name))
            return &sp_commands[i];
    }
    return NULL;
}

const char *sp_option_spelling(sp_arena *arena, const sp_option *option)
{
    return option->name ? sp_format(arena, "--%s", option->name)
                        : sp_format(arena, "-%c", option->letter);
}

bool sp_takes(const sp_command *command, const sp_option *option)
{
    return option->commands & 1U << (command - sp_commands);
}

const char *sp_formats_of(sp_arena *arena, const sp_command *command)
{
    sp_text list = {.arena = arena};
    for (int format = 0; format < SP_AS_COUNT; format++) {
        if (command->formats & 1U << format)
            sp_list_add(&list, "%s", sp_format_names[format]);
    }
    return list.data;
}
