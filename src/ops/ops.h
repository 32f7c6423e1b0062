/* Every command is one function from a request to a result. The program fills in a request from
 * its command line and the library from its calls; neither knows how a command works. */
#ifndef SP_OPS_OPS_H
#define SP_OPS_OPS_H

#include "findings/outcome.h"
#include "recording/recording.h"
#include "report/style.h"
#include "simulate/program.h"
#include "verify/launcher.h"

/* These are the program's exit statuses. */
typedef enum { SP_STATUS_OK, SP_STATUS_NO, SP_STATUS_BAD_INPUT, SP_STATUS_NO_GPU } sp_status;

static inline sp_status sp_worse(sp_status a, sp_status b)
{
    return a > b ? a : b;
}

/* What was not judged is no more a success than what failed. */
static inline sp_status sp_status_of(sp_outcome outcome)
{
    return sp_is_yes(outcome) ? SP_STATUS_OK : SP_STATUS_NO;
}

typedef enum {
    SP_AS_TEXT,
    SP_AS_JSON,
    SP_AS_SVG,
    SP_AS_GITHUB,
    SP_AS_SARIF,
    SP_AS_CSV,
    SP_AS_MARKDOWN,
    SP_AS_COUNT
} sp_output_format;

/* What only the program can do. In the library every function here is NULL. */
typedef struct {
    /* As in gpu/gpu.h. */
    bool (*query_gpu)(sp_arena *arena, int ordinal, sp_target *target, const char **why);
    sp_launcher *(*open_gpu)(sp_arena *arena, int ordinal, const char **why);
    /* As in recorder/recorder.h. */
    sp_record_function *record;
    sp_program_function *run_program; /* as in runtime/runtime.h */
    bool saves_files;                 /* it writes a result's `saved` to the file of --save */
    /* Shows one line on how the work is going; a NULL line takes it away. */
    void (*progress)(void *data, const char *line);
    void *data;
} sp_host;

/* Options have been checked against their command and range. An absent one is -1, NULL or false. */
typedef struct {
    sp_strings files, targets, defines, vary;
    sp_output_format format;
    const char *output, *kernel, *prefix, *header, *maximize, *sweep;
    sp_strings logs, binaries, warpgroups, fail_on;
    sp_strings require;
    const char *driver;
    sp_strings allow, arguments, nvcc_flags;
    const char *build_folder;
    int64_t budget;
    const char *candidates, *baseline, *launches_file, *sort, *layout, *save, *load;
    int64_t cluster, jobs, launch_count, block_count;
    int64_t effort, grid, min_blocks, max_bytes, capacity;
    int64_t threads, registers, dynamic_bytes, static_bytes, barriers, carveout;
    int64_t block_dims[3], grid_dims[3],
        cluster_dims[3]; /* of threads, grid and cluster; 0 if absent */
    bool no_overlap, cooperative, all, emit_layout, trace, strict, list, force, help, version;
    bool summary, simulate;
    bool to_stdout;    /* -o - */
    bool runs_program; /* the files came after "--", and are a command */
    /* For one of a layout's own runs, and whether any main() is to be passed over. */
    bool is_layouts_run, kernel_alone;
    const struct sp_layout *loaded_layout; /* that of `layout`, once `simulate` has read it */

    sp_source *texts; /* that a caller of the library gives in place of the files of their names */
    int text_count;
    sp_style style; /* of where the result is going */
    sp_host host;
} sp_request;

typedef struct {
    sp_arena *arena;
    sp_text out;             /* the answer; empty if there is none */
    sp_text saved;           /* the recording for --save; empty if there is none */
    sp_findings findings;    /* what to say beside it, on standard error */
    sp_text messages;        /* findings that have been put into words already */
    sp_strings inputs;       /* the paths that were read, which -o must not overwrite */
    const char *destination; /* where the input says that the answer goes, if -o does not */
} sp_result;

sp_status sp_op_plan(const sp_request *request, sp_result *result);
sp_status sp_op_check(const sp_request *request, sp_result *result);
sp_status sp_op_fit(const sp_request *request, sp_result *result);
sp_status sp_op_header(const sp_request *request, sp_result *result);
sp_status sp_op_occupancy(const sp_request *request, sp_result *result);
sp_status sp_op_device(const sp_request *request, sp_result *result);
sp_status sp_op_verify(const sp_request *request, sp_result *result);
sp_status sp_op_scan(const sp_request *request, sp_result *result);
sp_status sp_op_trace(const sp_request *request, sp_result *result);
sp_status sp_op_simulate(const sp_request *request, sp_result *result);
sp_status sp_op_explain(const sp_request *request, sp_result *result);
sp_status sp_op_pack(const sp_request *request, sp_result *result);

sp_result sp_new_result(sp_arena *arena);
/* Puts a list of findings into words, after the result's messages, and empties the list. */
void sp_take_messages(sp_result *result, sp_findings *findings);
/* Adds a path to the result's inputs. */
void sp_note_input(sp_result *result, const char *path);
/* Whether a caller of the library has given a text for this path. */
bool sp_is_supplied(const sp_request *request, const char *path);
/* A supplied text or a file, or standard input for "-". NULL after an error. */
const sp_source *sp_load_input(const sp_request *request, sp_result *result, const char *path,
                               int max_mib);
SP_PRINTF(2, 3) void sp_show_progress(const sp_host *host, const char *format, ...);
void sp_end_progress(const sp_host *host);

#endif
