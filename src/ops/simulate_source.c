/* How `simulate` builds a .cu file. */
#include "base/path.h"
#include "input/source.h"
#include "ops/simulation.h"
#include "ops/traced_headers.h"

static void show_waiting(void *data)
{
    const sp_simulation *s = data;
    sp_show_progress(&s->request->host, "compiling %s", s->trace.program);
}

static bool read_build_flags(const sp_simulation *s, const char *path, sp_nvcc_flags *flags)
{
    sp_result *result = s->result;
    const char *given = s->request->build_folder;
    const char *file = sp_is_regular_file(given) || sp_is_supplied(s->request, given)
                           ? given
                           : sp_format(result->arena, "%s/compile_commands.json", given);
    const sp_source *database =
        sp_load_input(s->request, result, file, SP_MAX_COMPILE_COMMANDS_MIB);
    if (!database)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE,
                  "CMake writes that file with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    sp_compile_command command;
    return database &&
           sp_find_compile_command(result->arena, &result->findings, database, path, &command) &&
           sp_add_build_flags(result->arena, &result->findings, command, flags);
}

static bool read_flags(const sp_simulation *s, const char *path, sp_nvcc_flags *flags)
{
    if (s->request->build_folder && !read_build_flags(s, path, flags))
        return false;
    for (int i = 0; i < s->request->nvcc_flags.count; i++)
        if (!sp_add_typed_flags(s->result->arena, &s->result->findings,
                                s->request->nvcc_flags.items[i], flags))
            return false;
    return true;
}

/* With no target named, the latest that the flags build for, or else an H100. */
static const sp_target *target_of(const sp_simulation *s, const sp_nvcc_flags *flags)
{
    if (s->job.target)
        return s->job.target;
    sp_arena *arena = s->result->arena;
    sp_findings muted = {.arena = arena, .muted = true};
    sp_target *latest = SP_NEW(arena, sp_target, 1), own;
    for (int i = 0; i < flags->arch_count; i++)
        if (sp_target_find(arena, &muted, SP_NOWHERE, sp_arch_text(arena, flags->archs[i]), &own) &&
            own.arch > latest->arch)
            *latest = own;
    if (!latest->arch)
        sp_target_find(arena, &muted, SP_NOWHERE, "H100", latest);
    return latest;
}

/* A text that a caller of the library supplies is compiled in place of the file. */
static bool find_source(const sp_simulation *s, sp_cuda_build *build)
{
    sp_result *result = s->result;
    const sp_source *source = sp_load_input(s->request, result, build->path, SP_MAX_FILE_MIB);
    if (source && sp_is_supplied(s->request, build->path))
        *SP_PUSH(result->arena, build->replaced, build->replaced_count) = *source;
    return source != NULL;
}

bool sp_describes_a_launch(const sp_request *request)
{
    return request->kernel_alone || request->threads > 0 || request->arguments.count ||
           request->grid > 0 || request->cluster > 0 || request->dynamic_bytes >= 0 ||
           request->launches_file;
}

static void note_files(const sp_simulation *s, const sp_cuda_build *build)
{
    for (int i = 0; i < build->files.count; i++)
        sp_note_input(s->result, build->files.items[i]);
}

/* Only -G tells the types of arrays. A kernel that does not build with it has them as bytes. */
static const sp_source *build_for_types(sp_arena *arena, sp_cuda_build build)
{
    sp_strings flags = {0};
    for (int i = 0; i <= build.flags.kept.count; i++)
        *SP_PUSH(arena, flags.items, flags.count) = i ? build.flags.kept.items[i - 1] : "-G";
    build.flags.kept = flags;
    build.complaints = &(sp_text){.arena = arena};
    return sp_compile_to_ptx(arena, &(sp_findings){.arena = arena, .muted = true}, &build);
}

sp_status sp_prepare_source(sp_simulation *s, const char *path, sp_source_build *source)
{
    sp_result *result = s->result;
    *source = (sp_source_build){.build = {.path = path,
                                          .complaints = &result->messages,
                                          .waiting = show_waiting,
                                          .data = s},
                                .subject_before = s->subject.count};
    sp_cuda_build *build = &source->build;
    if (!find_source(s, build) || !read_flags(s, path, &build->flags))
        return SP_STATUS_BAD_INPUT;
    source->target = target_of(s, &build->flags);
    build->arch = sp_arch_to_build(&build->flags, source->target);
    if (s->job.draws_layout)
        s->job.debug_ptx = build_for_types(result->arena, *build);
    if (sp_describes_a_launch(s->request) && !s->subject.layout)
        return SP_STATUS_OK;
    if (!sp_preprocess(result->arena, &result->findings, build, &s->outline))
        return SP_STATUS_BAD_INPUT;
    note_files(s, build);
    source->is_program =
        s->outline.has_main && s->request->files.count == 1 && !sp_describes_a_launch(s->request);
    if (!s->subject.layout)
        return SP_STATUS_OK;
    sp_room room = source->is_program ? SP_ROOM_FOR_A_PROGRAM : SP_ANY_ROOM;
    return sp_put_traced_headers(s->request, result, source->target, room, &s->subject, build);
}

const sp_source *sp_source_to_ptx(sp_simulation *s, sp_source_build *source)
{
    sp_result *result = s->result;
    const sp_source *ptx = sp_compile_to_ptx(result->arena, &result->findings, &source->build);
    note_files(s, &source->build);
    if (!ptx || !sp_is_past_descriptors(&s->subject, ptx->text))
        return ptx;
    s->subject.count = source->subject_before;
    return sp_put_traced_headers(s->request, result, source->target, SP_ROOM_FOR_DESCRIPTORS,
                                 &s->subject, &source->build) == SP_STATUS_OK
               ? sp_compile_to_ptx(result->arena, &result->findings, &source->build)
               : NULL;
}
