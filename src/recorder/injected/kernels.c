/* Which launches are recorded: the first few of each kernel whose name matches. */
#include "kernel/names.h"
#include "recorder/injected/process.h"

bool sp_is_wanted(const sp_process *process, sp_arena *scratch, const char *mangled)
{
    if (!process->kernel)
        return true;
    sp_kernel kernel = {.mangled = mangled, .name = sp_demangle(scratch, mangled)};
    return sp_match_kernel(&kernel, process->kernel) != SP_NO_MATCH;
}

typedef struct {
    sp_process *process;
    const char *mangled;
    bool is_begun;
    int64_t ordinal;
} counting;

static void count(void *data)
{
    counting *job = data;
    sp_process *process = job->process;
    int index = sp_names_find(&process->kernel_names, job->mangled);
    if (index < 0) {
        const char *name = sp_substring(process->arena, job->mangled, strlen(job->mangled));
        bool is_wanted = sp_is_wanted(process, process->arena, name);
        index = process->kernel_count;
        SP_PUSH(process->arena, process->kernels, process->kernel_count)->is_wanted = is_wanted;
        sp_names_add(&process->kernel_names, name, index);
        if (!is_wanted)
            sp_spool(process, SP_CHUNK_SKIPPED, 0, NULL, 0, name);
    }
    sp_kernel_count *kernel = &process->kernels[index];
    if (kernel->is_wanted && kernel->launches < process->launches)
        job->ordinal = (int64_t)kernel->launches;
    kernel->launches += job->is_begun;
}

int64_t sp_next_launch(sp_process *process, const char *mangled, bool is_begun)
{
    counting job = {process, mangled, is_begun, -1};
    pthread_mutex_lock(&process->tables);
    if (!sp_arena_try(process->arena, count, &job))
        sp_spoil_spool(process);
    pthread_mutex_unlock(&process->tables);
    return job.ordinal;
}
