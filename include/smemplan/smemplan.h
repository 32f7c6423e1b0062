/* smemplan as a library. The reference is smemplan(3).
 *
 * A launcher that chooses sizes at run time uses a layout and its plans. Any other question is a
 * request, which runs one of the program's commands and gives its output as text.
 *
 * The library never prints or exits, and needs no CUDA. Separate objects may be used from separate
 * threads at once; a plan never changes, so any number of threads may read one. */
#ifndef SMEMPLAN_SMEMPLAN_H
#define SMEMPLAN_SMEMPLAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct smemplan_layout smemplan_layout;
typedef struct smemplan_plan smemplan_plan;

/* A call that fails leaves its layout as it was. */
typedef enum { SMEMPLAN_OK = 0, SMEMPLAN_INVALID = 1, SMEMPLAN_NO_MEMORY = 2 } smemplan_status;

/* Each means what the field of that name does in `smemplan plan -f json`. */
typedef enum {
    SMEMPLAN_FITS = 0,
    SMEMPLAN_BYTES = 1,
    SMEMPLAN_LAUNCH_BYTES = 2,
    SMEMPLAN_ALIGNMENT = 3,
    SMEMPLAN_SPARE_BYTES = 4,
    SMEMPLAN_NEEDS_OPT_IN = 5,
    SMEMPLAN_THREADS = 6,
    SMEMPLAN_BLOCKS_PER_SM = 7,
    SMEMPLAN_CALCULATOR_BLOCKS_PER_SM = 8,
    SMEMPLAN_RESIDENT_BLOCKS = 9, /* -1 if the target has no count of SMs */
    SMEMPLAN_RESIDENT_EXACT = 10,
    SMEMPLAN_TENSOR_COLUMNS = 11, /* this and the next are 0 with no tensor buffers */
    SMEMPLAN_TENSOR_ALLOCATED_COLUMNS = 12,
    SMEMPLAN_CLUSTER_SIZE = 13,
    SMEMPLAN_WARPGROUPS = 14 /* how many have a budget of registers */
} smemplan_figure;

/* A buffer in tensor memory has its offset and strides in columns, and no bytes. */
typedef enum {
    SMEMPLAN_BUFFER_OFFSET = 0,
    SMEMPLAN_BUFFER_BYTES = 1,
    SMEMPLAN_BUFFER_ROW_STRIDE = 2,   /* elements */
    SMEMPLAN_BUFFER_STAGE_STRIDE = 3, /* bytes */
    SMEMPLAN_BUFFER_COLUMNS = 4       /* 0 in shared memory */
} smemplan_buffer_figure;

const char *smemplan_version(void);

/* An empty layout, or NULL if memory is short. The calls below take that NULL, and fail with
 * SMEMPLAN_NO_MEMORY. */
smemplan_layout *smemplan_layout_new(void);
void smemplan_layout_free(smemplan_layout *layout);

/* Each replaces what was loaded, and forgets what was set. `name` stands for the file's path. */
smemplan_status smemplan_load_file(smemplan_layout *layout, const char *path);
smemplan_status smemplan_load_text(smemplan_layout *layout, const char *name, const char *text,
                                   size_t length);

/* As -D does. smemplan_define() takes an expression, or for an entry of `types` a type's name. */
smemplan_status smemplan_set_param(smemplan_layout *layout, const char *name, int64_t value);
smemplan_status smemplan_define(smemplan_layout *layout, const char *name, const char *value);

/* `target` is an architecture, a product or the path of a saved device. A layout that does not fit
 * still gives SMEMPLAN_OK and a plan, with problems. The plan may outlive the layout. */
smemplan_status smemplan_plan_for(smemplan_layout *layout, const char *target,
                                  smemplan_plan **plan);

/* Why the last call on this layout failed, in whole lines, or "". Valid until the next call. */
const char *smemplan_error(const smemplan_layout *layout);

/* These give -1 for a figure that this release lacks, or a buffer or a warpgroup that the plan
 * does. */
int64_t smemplan_get(const smemplan_plan *plan, smemplan_figure figure);
int64_t smemplan_buffer_get(const smemplan_plan *plan, const char *buffer,
                            smemplan_buffer_figure figure);
int64_t smemplan_warpgroup_registers(const smemplan_plan *plan, size_t warpgroup);

/* The strings last as long as the plan, and are NULL past the last problem. */
size_t smemplan_problem_count(const smemplan_plan *plan);
const char *smemplan_problem_code(const smemplan_plan *plan, size_t index);
const char *smemplan_problem_message(const smemplan_plan *plan, size_t index);

void smemplan_plan_free(smemplan_plan *plan);

typedef struct smemplan_request smemplan_request;
typedef struct smemplan_result smemplan_result;

/* A request for a command such as "fit", or NULL if memory is short. The calls below take that
 * NULL. They copy their strings, and leave every mistake for smemplan_run() to report. */
smemplan_request *smemplan_request_new(const char *command);
void smemplan_request_free(smemplan_request *request);
/* `option` is spelled as for the program, such as "--target" or "-D". `value` is NULL for a switch.
 */
void smemplan_request_set(smemplan_request *request, const char *option, const char *value);
/* Adds a file or a folder, as an operand on the command line does. */
void smemplan_request_add_file(smemplan_request *request, const char *path);
/* Wherever the request names the layout, log, header or table `name`, this text is read instead. */
void smemplan_request_supply(smemplan_request *request, const char *name, const char *text,
                             size_t length);

/* The format is JSON unless "--format" was set or the command has none. An answer of no, such as a
 * layout that does not fit, is SMEMPLAN_OK. There is a result unless memory was short. */
smemplan_status smemplan_run(const smemplan_request *request, smemplan_result **result);

/* The program's exit status, standard output and standard error. The strings last as long as the
 * result, and are never NULL. */
int smemplan_result_status(const smemplan_result *result);
const char *smemplan_result_output(const smemplan_result *result);
const char *smemplan_result_messages(const smemplan_result *result);
void smemplan_result_free(smemplan_result *result);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
