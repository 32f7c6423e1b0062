#include "ops/launch_file.h"

#include "input/source.h"

#include <string.h>

bool sp_open_launch_file(const sp_simulation *s, sp_launch_file *file)
{
    sp_result *result = s->result;
    *file = (sp_launch_file){0};
    if (s->request->launches_file) {
        const sp_source *source =
            sp_load_input(s->request, result, s->request->launches_file, SP_MAX_FILE_MIB);
        if (!source || !sp_read_launches(result->arena, &result->findings, source, &file->rules))
            return false;
    }
    file->uses = SP_NEW(result->arena, sp_rule_use, file->rules.count);
    file->index = sp_index_rules(result->arena, file->rules, file->uses);
    return true;
}

void sp_apply_launch_file(sp_arena *arena, const sp_launch_file *file, sp_launch_job *job)
{
    const sp_kernel names = sp_names_of_kernel(&job->kernel);
    const sp_launch_rule *rule = sp_first_rule_for(file->index, &names);
    if (!rule)
        return;
    sp_sim_request *launch = &job->launch;
    if (rule->threads > 0)
        memcpy(launch->block, rule->block, sizeof launch->block);
    if (rule->dynamic_bytes >= 0)
        launch->dynamic_bytes = rule->dynamic_bytes;
    /* Of two values for one argument, the later counts. */
    sp_given_argument *arguments =
        SP_NEW(arena, sp_given_argument, launch->argument_count + rule->argument_count);
    for (int i = 0; i < launch->argument_count; i++)
        arguments[i] = launch->arguments[i];
    for (int i = 0; i < rule->argument_count; i++) {
        const sp_launch_argument *given = &rule->arguments[i];
        arguments[launch->argument_count++] =
            (sp_given_argument){given->index, given->offset, given->value};
    }
    launch->arguments = arguments;
}

void sp_note_unused_entries(sp_simulation *s, const sp_launch_file *file)
{
    sp_arena *arena = s->result->arena;
    for (int i = 0; !s->kernel && i < file->rules.count; i++) {
        const char *wrong = sp_why_rule_is_unused(arena, file->rules, file->uses, i);
        if (wrong)
            *SP_PUSH(arena, s->trace.unseen.items, s->trace.unseen.count) = wrong;
    }
}
