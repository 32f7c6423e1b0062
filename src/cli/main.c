#include "base/version.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "gpu/gpu.h"
#include "recorder/recorder.h"
#include "report/findings.h"
#include "runtime/runtime.h"

#include <stdio.h>

typedef struct {
    int argc;
    char **argv;
    sp_request request;
    sp_result result;
    sp_status status;
} invocation;

static sp_status run_command(const sp_command *command, sp_request *request, sp_result *result)
{
    sp_status status = sp_run_command(command, request, result);
    if (result->destination) {
        request->output = result->destination;
        if (!cli_check_outputs(command, request, result)) {
            result->out = (sp_text){.arena = result->arena};
            return SP_STATUS_BAD_INPUT;
        }
    }
    if (request->format == SP_AS_TEXT && command->run != sp_op_header && !request->emit_layout)
        sp_defuse_log_commands(&result->out);
    return status;
}

static sp_status answer(int argc, char **argv, sp_request *request, sp_result *result)
{
    const sp_command *command;
    if (!cli_parse(&result->findings, argc, argv, request, &command))
        return SP_STATUS_BAD_INPUT;
    if (request->format == SP_AS_TEXT)
        request->style = cli_style(!request->output);
    if (request->help)
        cli_write_help(&result->out, &request->style, command);
    else if (request->version)
        sp_text_put(&result->out, "smemplan " SP_VERSION "\n");
    else
        return cli_check_outputs(command, request, result) ? run_command(command, request, result)
                                                           : SP_STATUS_BAD_INPUT;
    return SP_STATUS_OK;
}

static void print_messages(sp_result *result)
{
    sp_take_messages(result, &result->findings);
    sp_defuse_log_commands(&result->messages);
    fputs(sp_text_string(&result->messages), stderr);
    result->messages = (sp_text){.arena = result->arena};
}

static void run(void *data)
{
    invocation *call = data;
    sp_result *result = &call->result;
    call->status = answer(call->argc, call->argv, &call->request, result);
    print_messages(result);
    if (!cli_deliver(&call->request, result, call->status))
        call->status = SP_STATUS_BAD_INPUT;
    print_messages(result);
}

int main(int argc, char **argv)
{
    sp_arena *arena = sp_arena_new();
    cli_progress progress = {0};
    invocation call = {argc, argv, sp_new_request(), sp_new_result(arena), SP_STATUS_OK};
    call.request.host = (sp_host){.query_gpu = sp_gpu_query,
                                  .open_gpu = sp_gpu_open,
                                  .record = sp_record_program,
                                  .run_program = sp_serve_program,
                                  .saves_files = true,
                                  .progress = cli_show_progress,
                                  .data = &progress};
    if (!arena || !sp_arena_try(arena, run, &call)) {
        fputs(SP_OUT_OF_MEMORY, stderr);
        call.status = SP_STATUS_BAD_INPUT;
    }
    sp_arena_free(arena);
    return (int)call.status;
}
