#include "simulate/sites.h"

#include "base/path.h"

#include <string.h>

sp_source_line sp_start_of_kernel(const sp_ptx_kernel *kernel)
{
    const sp_ptx_module *module = kernel->module;
    const sp_ptx_function *function = &module->functions[kernel->function];
    for (int i = 0; i < function->instruction_count; i++) {
        int index = function->instructions[i].place;
        const sp_ptx_place *place = index < 0 ? NULL : &module->places[index];
        if (place && place->line && place->file >= 0 && place->inlined_at < 0)
            return (sp_source_line){module->files[place->file], place->line};
    }
    return (sp_source_line){kernel->is_text ? kernel->ptx->name : NULL, function->line};
}

typedef struct {
    sp_arena *arena;
    const char *file;
    const char *folder; /* of a .ptx file, where a source with a relative path may lie; or NULL */
    sp_event_sink next;
} liner;

static void begin_launch(void *data, sp_recorded_launch *launch)
{
    const liner *l = data;
    for (sp_site *site = launch->sites; site < launch->sites + launch->site_count; site++) {
        if (!site->file) {
            site->file = l->file;
            site->line = (int)site->offset;
        } else if (l->folder && *site->file != '/') {
            const char *beside = sp_format(l->arena, "%s/%s", l->folder, site->file);
            site->file = sp_is_regular_file(beside) ? beside : site->file;
        }
    }
    l->next.begin_launch(l->next.data, launch);
}

static void begin_cluster(void *data, int64_t first_block)
{
    const liner *l = data;
    l->next.begin_cluster(l->next.data, first_block);
}

static void take_event(void *data, const sp_event *event)
{
    const liner *l = data;
    l->next.event(l->next.data, event);
}

static void end_cluster(void *data)
{
    const liner *l = data;
    l->next.end_cluster(l->next.data);
}

sp_event_sink sp_with_ptx_lines(sp_arena *arena, const sp_ptx_kernel *kernel, sp_event_sink next)
{
    liner *l = SP_NEW(arena, liner, 1);
    *l = (liner){
        arena, kernel->is_text ? kernel->ptx->name : sp_format(arena, "%s(PTX)", kernel->ptx->name),
        kernel->is_text && strchr(kernel->ptx->name, '/') ? sp_folder_of(arena, kernel->ptx->name)
                                                          : NULL,
        next};
    return (sp_event_sink){l, begin_launch, begin_cluster, take_event, end_cluster};
}
