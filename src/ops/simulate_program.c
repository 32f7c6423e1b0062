/* A whole program: a .cu file that has a main(), or the command after "--". */
#include "ops/simulation.h"

static bool can_run_programs(const sp_simulation *s)
{
    return s->request->host.run_program ||
           sp_error(&s->result->findings, SP_NOWHERE,
                    "the library runs no programs; use the smemplan command, or give --threads to "
                    "run a kernel alone");
}

/* A report for another program to read is all that goes to standard output. */
static sp_child_output output_for(const sp_request *request)
{
    if (request->simulate)
        return SP_TO_NOWHERE;
    const bool is_for_people = request->format == SP_AS_TEXT && !request->emit_layout;
    return request->output || is_for_people ? SP_TO_OUR_OUTPUT : SP_TO_OUR_ERRORS;
}

static bool launched_the_layouts_kernel(const sp_simulation *s)
{
    for (int i = 0; i < s->trace.launch_count; i++)
        if (s->trace.launches[i].has_header || s->trace.launches[i].verdict == SP_TRACE_FAIL)
            return true;
    return sp_error(&s->result->findings, SP_NOWHERE,
                    "no kernel that '%s' launched uses the header of '%s', or has __shared__ "
                    "arrays named as its buffers are",
                    s->trace.program, s->subject.layout->source->name);
}

static sp_status run(sp_simulation *s, sp_whole_program program)
{
    const sp_request *request = s->request;
    program.child.output = output_for(request);
    program.job = s->job;
    program.job.subject = s->subject.layout ? &s->subject : NULL;
    program.kernel = s->kernel;
    program.launches = request->launch_count > 0 ? request->launch_count : 1;
    program.threads = request->jobs > 0 ? (int)request->jobs : 0;
    program.progress = request->host.progress;
    program.progress_data = request->host.data;
    sp_end_progress(&request->host);
    const bool ran =
        request->host.run_program(s->result->arena, &s->result->findings, &program, &s->trace);
    return ran && (!s->subject.layout || launched_the_layouts_kernel(s)) ? SP_STATUS_OK
                                                                         : SP_STATUS_BAD_INPUT;
}

sp_status sp_simulate_command(sp_simulation *s)
{
    const sp_request *request = s->request;
    const char *misplaced =
        sp_describes_a_launch(request) ? "--threads, --grid, --cluster, --dynamic, --arg and "
                                         "--launch-file are "
                                         "for a kernel alone; a program gives its own"
        : request->nvcc_flags.count || request->build_folder
            ? "--nvcc-flags and -p are for compiling a .cu file, not for a program after --"
            : NULL;
    if (misplaced)
        sp_report(&s->result->findings, SP_ERROR, SP_NOWHERE, "%s", misplaced);
    if (misplaced || !can_run_programs(s))
        return SP_STATUS_BAD_INPUT;
    sp_note_input(s->result, request->files.items[0]);
    return run(s, (sp_whole_program){.child.command = request->files});
}

sp_status sp_simulate_main(sp_simulation *s, sp_source_build *source)
{
    sp_arena *arena = s->result->arena;
    sp_built_program built;
    if (!can_run_programs(s) ||
        !sp_compile_to_program(arena, &s->result->findings, &source->build, &built))
        return SP_STATUS_BAD_INPUT;
    sp_strings command = {0};
    *SP_PUSH(arena, command.items, command.count) = source->build.path;
    s->job.target = source->target;
    return run(s, (sp_whole_program){.child = {.command = command, .executable = built.executable},
                                     .build_root = built.root});
}
