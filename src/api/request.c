/* A request only remembers what it was told. Each run applies that anew, in an arena that ends up
 * holding nothing but the result. */
#include "ops/request.h"
#include "api/guard.h"
#include "smemplan/smemplan.h"

#include <string.h>

enum { TEXT_WIDTH = 100 };

typedef struct {
    enum { COMMAND, OPTION, OPERAND, SUPPLIED } kind;
    const char *name, *value; /* `value` may be NULL */
    size_t length;            /* of the value */
} setting;

struct smemplan_request {
    sp_arena *arena;
    setting *settings; /* the command is the first */
    int count;
    bool lost_one; /* memory was short for a setting */
};

struct smemplan_result {
    sp_arena *arena;
    sp_status status;
    const char *output, *messages;
};

typedef struct {
    sp_arena *arena;
    smemplan_request *request; /* NULL to make one */
    setting given;
} addition;

static void copy_setting(void *data)
{
    addition *add = data;
    if (!add->request) {
        add->request = SP_NEW(add->arena, smemplan_request, 1);
        add->request->arena = add->arena;
    }
    setting copy = add->given;
    copy.name = sp_format(add->arena, "%s", copy.name);
    copy.value = copy.value ? sp_substring(add->arena, copy.value, copy.length) : NULL;
    *SP_PUSH(add->arena, add->request->settings, add->request->count) = copy;
}

static void remember(smemplan_request *request, setting given)
{
    if (request &&
        !sp_arena_try(request->arena, copy_setting, &(addition){request->arena, request, given}))
        request->lost_one = true;
}

smemplan_request *smemplan_request_new(const char *command)
{
    addition add = {sp_arena_new(), NULL, {COMMAND, command, NULL, 0}};
    if (!add.arena || sp_arena_try(add.arena, copy_setting, &add))
        return add.request;
    sp_arena_free(add.arena);
    return NULL;
}

void smemplan_request_free(smemplan_request *request)
{
    if (request)
        sp_arena_free(request->arena);
}

void smemplan_request_set(smemplan_request *request, const char *option, const char *value)
{
    remember(request, (setting){OPTION, option, value, value ? strlen(value) : 0});
}

void smemplan_request_add_file(smemplan_request *request, const char *path)
{
    remember(request, (setting){OPERAND, path, NULL, 0});
}

void smemplan_request_supply(smemplan_request *request, const char *name, const char *text,
                             size_t length)
{
    remember(request, (setting){SUPPLIED, name, length ? text : "", length});
}

static bool apply(sp_request *request, sp_findings *findings, const sp_command *command,
                  const setting *given)
{
    if (given->kind == OPERAND)
        *SP_PUSH(findings->arena, request->files.items, request->files.count) = given->name;
    if (given->kind == SUPPLIED)
        *SP_PUSH(findings->arena, request->texts, request->text_count) =
            (sp_source){given->name, given->value, given->length};
    if (given->kind != OPTION)
        return true;
    const sp_option *option = sp_find_option(findings, given->name);
    return option && sp_set_option(request, findings, command, option, given->value);
}

static sp_status answer(const smemplan_request *asked, sp_result *result)
{
    const sp_command *command = sp_find_command(asked->settings[0].name);
    if (!command) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "there is no command '%s'",
                  asked->settings[0].name);
        return SP_STATUS_BAD_INPUT;
    }
    sp_request request = sp_new_request();
    request.style.width = TEXT_WIDTH;
    if (command->formats & 1U << SP_AS_JSON)
        request.format = SP_AS_JSON;
    bool ok = true;
    for (int i = 1; i < asked->count; i++)
        ok &= apply(&request, &result->findings, command, &asked->settings[i]);
    return ok ? sp_run_command(command, &request, result) : SP_STATUS_BAD_INPUT;
}

typedef struct {
    const smemplan_request *request;
    sp_arena *kept;
    smemplan_result *result;
} run_call;

static void run(void *data)
{
    run_call *call = data;
    sp_result made = sp_new_result(sp_arena_child(call->kept));
    sp_status status = answer(call->request, &made);
    sp_take_messages(&made, &made.findings);
    call->result = SP_NEW(call->kept, smemplan_result, 1);
    *call->result = (smemplan_result){
        call->kept, status, sp_substring(call->kept, sp_text_string(&made.out), made.out.length),
        sp_substring(call->kept, sp_text_string(&made.messages), made.messages.length)};
    sp_arena_free(made.arena);
}

smemplan_status smemplan_run(const smemplan_request *request, smemplan_result **result)
{
    *result = NULL;
    run_call call = {request, request && !request->lost_one ? sp_arena_new() : NULL, NULL};
    if (!call.kept)
        return SMEMPLAN_NO_MEMORY;
    if (!sp_guarded(call.kept, run, &call)) {
        sp_arena_free(call.kept);
        return SMEMPLAN_NO_MEMORY;
    }
    *result = call.result;
    return call.result->status <= SP_STATUS_NO ? SMEMPLAN_OK : SMEMPLAN_INVALID;
}

int smemplan_result_status(const smemplan_result *result)
{
    return result ? (int)result->status : SP_STATUS_BAD_INPUT;
}

const char *smemplan_result_output(const smemplan_result *result)
{
    return result ? result->output : "";
}

const char *smemplan_result_messages(const smemplan_result *result)
{
    return result ? result->messages : SP_OUT_OF_MEMORY;
}

void smemplan_result_free(smemplan_result *result)
{
    if (result)
        sp_arena_free(result->arena);
}
