/* Recording is dumb, and happens in the traced program; this side makes sense of it afterwards.
 *
 * The CUDA driver loads the library of injected/ into each process of the program that starts it.
 * That patches the kernels, and appends their logs to the spool. The library is carried inside
 * smemplan, and it and the spool are files with no name, reached through /proc: so there is nothing
 * to install, and nothing to clean up however the run ends. */
#include "recorder/recorder.h"

#include "kernel/names.h"
#include "process/child.h"
#include "process/nameless.h"
#include "recorder/assemble.h"
#include "recorder/find_api.h"

#include <dlfcn.h>
#include <sys/stat.h>

extern const unsigned char sp_injected[], sp_injected_end[];

static sp_strings make_settings(sp_arena *arena, const sp_record_request *request, const char *api,
                                int library, int spool)
{
    const char *settings[] = {
        sp_format(arena, "CUDA_INJECTION64_PATH=%s", sp_path_of_open_file(arena, library)),
        sp_format(arena, SP_ENV_SPOOL "=%s", sp_path_of_open_file(arena, spool)),
        sp_format(arena, SP_ENV_API "=%s", api),
        sp_format(arena, SP_ENV_LAUNCHES "=%lld", (long long)request->launches),
        sp_format(arena, SP_ENV_BLOCKS "=%lld", (long long)request->blocks),
        request->kernel ? sp_format(arena, SP_ENV_KERNEL "=%s", request->kernel) : SP_ENV_KERNEL,
        request->opts_in ? SP_ENV_OPT_IN "=1" : SP_ENV_OPT_IN,
    };
    return (sp_strings){
        (const char **)sp_copy(arena, (const void *)settings, SP_COUNT(settings), sizeof *settings),
        SP_COUNT(settings)};
}

/* Starting the driver takes a while, so this is asked only when nothing was recorded. */
static bool has_gpu(void *driver)
{
    void *address = dlsym(driver, "cuInit");
    int (*start)(unsigned);
    memcpy((void *)&start, (const void *)&address, sizeof start);
    return address && !start(0);
}

static void report_no_match(sp_findings *findings, const sp_record_request *request,
                            sp_strings skipped)
{
    enum { MOST_SHOWN = 8, LONGEST_SHOWN = 80 };
    sp_arena *arena = findings->arena;
    sp_text names = {.arena = arena};
    for (int i = 0; i < skipped.count && i < MOST_SHOWN; i++) {
        const char *name = sp_demangle(arena, skipped.items[i]);
        sp_list_add(&names, "%.*s%s", LONGEST_SHOWN, name,
                    strlen(name) > LONGEST_SHOWN ? "..." : "");
    }
    if (skipped.count > MOST_SHOWN)
        sp_text_printf(&names, " and %d more", skipped.count - MOST_SHOWN);
    if (skipped.count && request->kernel)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' launched no kernel that matches '%s', only %s", request->command.items[0],
                  request->kernel, sp_text_string(&names));
    else
        sp_report(findings, SP_ERROR, SP_NOWHERE, "'%s' launched no kernel",
                  request->command.items[0]);
}

static sp_record_outcome unavailable(sp_findings *findings, const char *why)
{
    sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot record: %s", why);
    return SP_RECORD_UNAVAILABLE;
}

static const char *command_line(sp_arena *arena, sp_strings command)
{
    sp_text line = {.arena = arena};
    for (int i = 0; i < command.count; i++)
        sp_text_printf(&line, "%s%s", i ? " " : "", command.items[i]);
    return sp_text_string(&line);
}

static sp_record_outcome record(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                                const sp_record_request *request, const sp_recording **recording)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return unavailable(
            findings, "there is no NVIDIA driver; --load judges a saved recording with no GPU");
    const char *api = sp_find_sanitizer_api(scratch, findings);
    if (!api)
        return SP_RECORD_UNAVAILABLE;
    const sp_chunk start = {.kind = SP_CHUNK_START};
    int library = sp_nameless_file(scratch, findings, false, sp_injected,
                                   (size_t)(sp_injected_end - sp_injected));
    int file = library < 0 ? -1 : sp_nameless_file(scratch, findings, true, &start, sizeof start);
    if (file < 0)
        return SP_RECORD_FAILED;

    const sp_child child = {request->command,
                            .settings = make_settings(scratch, request, api, library, file)};
    sp_child_end end;
    bool succeeded = sp_run_child(scratch, findings, &child, &end);
    if (succeeded && (end.signal || end.status))
        succeeded = sp_error(findings, SP_NOWHERE, "%s, so there is no verdict",
                             sp_say_child_end(scratch, request->command.items[0], end));
    struct stat status = {0};
    fstat(file, &status);
    sp_spool_contents spool =
        sp_read_spool(scratch, (sp_bytes){.fd = file, .size = (uint64_t)status.st_size});
    if (spool.unavailable)
        return unavailable(findings,
                           sp_format(scratch, "the Sanitizer API at '%s' did not start: %s", api,
                                     spool.unavailable));
    if (!spool.launch_count && !spool.skipped.count && !has_gpu(driver))
        return unavailable(findings, "the NVIDIA driver finds no GPU");
    if (!succeeded)
        return SP_RECORD_FAILED;
    if (!spool.is_whole) {
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "part of the recording was lost, so there is no verdict; memory or '%s' may be full",
            sp_temporary_folder());
        return SP_RECORD_FAILED;
    }
    if (!spool.launch_count) {
        report_no_match(findings, request, spool.skipped);
        return SP_RECORD_FAILED;
    }
    sp_recording *made = sp_assemble(arena, &spool, request->blocks);
    made->program = command_line(arena, request->command);
    *recording = made;
    return SP_RECORDED;
}

sp_record_outcome sp_record_program(sp_arena *arena, sp_findings *findings,
                                    const sp_record_request *request,
                                    const sp_recording **recording)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_record_outcome outcome = record(arena, scratch, findings, request, recording);
    sp_arena_free(scratch);
    return outcome;
}
