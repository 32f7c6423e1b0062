/* What the commands share. A command writes its result to `out` and its complaints to `findings`,
 * and returns the exit status; main() prints the one and delivers the other. If it fails with `out`
 * empty, the file of -o is left alone. */
#ifndef SP_CLI_CLI_H
#define SP_CLI_CLI_H

#include "kernel/log.h"
#include "plan/plan.h"
#include "report/text/style.h"

typedef enum { CLI_OK, CLI_NO, CLI_BAD_INPUT, CLI_NO_GPU } cli_status;

cli_status cli_worse(cli_status a, cli_status b);

typedef enum { CLI_TEXT, CLI_JSON, CLI_SVG, CLI_GITHUB, CLI_SARIF, CLI_CSV } cli_format;

/* Flags, already checked against their command and range. Absent is -1, NULL or false. */
typedef struct {
    sp_strings files, targets, defines, vary; /* comma lists of targets are split */
    cli_format format;
    const char *output, *ptxas, *kernel, *prefix, *header, *maximize, *sweep;
    int64_t effort, grid, min_blocks, max_bytes, capacity;
    int64_t threads, registers, dynamic_bytes, static_bytes, barriers, carveout;
    bool no_overlap, list, help, version;
} cli_options;

typedef struct {
    sp_arena *arena;
    sp_findings findings;
    cli_options options;
    sp_style style; /* of where `out` is going */
    sp_text out;
    const sp_ptxas_log *log; /* of --ptxas, read before the command runs */
} cli_context;

cli_status cli_plan(cli_context *cli);
cli_status cli_check(cli_context *cli);
cli_status cli_fit(cli_context *cli);
cli_status cli_header(cli_context *cli);
cli_status cli_occupancy(cli_context *cli);
cli_status cli_device(cli_context *cli);
cli_status cli_verify(cli_context *cli);
cli_status cli_pack(cli_context *cli);

/* These use only the context's arena, diagnostics, options and log, so a command that handles many
 * files can give each a copy with an arena and diagnostics of its own. */

/* Empties the list onto standard error. */
void cli_print_diagnostics(cli_context *cli);
/* NULL after an error. */
const sp_layout *cli_read_layout(cli_context *cli, const char *path);
/* Any target name, `native` too. `beside` is as for sp_load_target(). */
cli_status cli_load_target(cli_context *cli, sp_loc loc, const char *name, const char *beside,
                           sp_target *target);
/* One target, with the params that the layout (may be NULL) has for it and its --ptxas entry. */
cli_status cli_goal_for(cli_context *cli, const sp_layout *layout, const sp_target *target,
                        sp_goal *goal);
/* The targets of -t, or else the layout's (may be NULL). With neither there are none, unless
 * `guess` asks for the local GPU or else the common architectures. */
cli_status cli_goals(cli_context *cli, const sp_layout *layout, bool guess, sp_goals *goals);
/* The command's one layout, and cli_goals() for it. */
cli_status cli_layout_and_goals(cli_context *cli, bool guess, const sp_layout **layout,
                                sp_goals *goals);
/* From -D, --effort, --grid and --no-overlap. */
sp_plan_options cli_plan_options(const cli_context *cli);

/* A line on standard error that rewrites itself. It shows only on a terminal, and only once the
 * work has run for a moment. Start with {0}. */
typedef struct {
    int64_t next_ms;
    bool shown;
} cli_progress;
SP_PRINTF(2, 3) void cli_progress_show(cli_progress *progress, const char *format, ...);
void cli_progress_end(cli_progress *progress);

#endif
