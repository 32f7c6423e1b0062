#include "base/version.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/usage.h"
#include "input/source.h"

#include <stdio.h>

typedef struct {
    int argc;
    char **argv;
    cli_context cli;
    cli_status status;
} invocation;

static bool read_log(cli_context *cli)
{
    if (!cli->options.ptxas)
        return true;
    const sp_source *source =
        sp_source_load(cli->arena, &cli->findings, SP_NOWHERE, cli->options.ptxas, SP_MAX_LOG_MIB);
    cli->log = source ? sp_read_ptxas_log(cli->arena, &cli->findings, source) : NULL;
    return cli->log != NULL;
}

static cli_status run_command(cli_context *cli, int argc, char **argv)
{
    const cli_command *command;
    if (!cli_parse(cli, argc, argv, &command))
        return CLI_BAD_INPUT;
    if (cli->options.format == CLI_TEXT)
        cli->style = cli_style(!cli->options.output);
    if (cli->options.help)
        cli_write_help(&cli->out, &cli->style, command);
    else if (cli->options.version)
        sp_text_put(&cli->out, "smemplan " SP_VERSION "\n");
    else
        return cli_check_output(cli) && read_log(cli) ? command->run(cli) : CLI_BAD_INPUT;
    return CLI_OK;
}

void cli_print_diagnostics(cli_context *cli)
{
    sp_text text = {.arena = cli->arena};
    sp_findings_write(&text, &cli->findings);
    fputs(sp_text_string(&text), stderr);
    cli->findings = (sp_findings){.arena = cli->arena};
}

static void run(void *data)
{
    invocation *call = data;
    cli_context *cli = &call->cli;
    call->status = run_command(cli, call->argc, call->argv);
    cli_print_diagnostics(cli);
    if ((cli->out.length || call->status == CLI_OK) && !cli_deliver(cli)) {
        call->status = CLI_BAD_INPUT;
        cli_print_diagnostics(cli);
    }
}

int main(int argc, char **argv)
{
    sp_arena *arena = sp_arena_new();
    invocation call = {
        argc, argv, {.arena = arena, .findings.arena = arena, .out.arena = arena}, 0};
    if (!arena || !sp_arena_try(arena, run, &call)) {
        fputs("smemplan: error: out of memory\n", stderr);
        call.status = CLI_BAD_INPUT;
    }
    sp_arena_free(arena);
    return (int)call.status;
}
