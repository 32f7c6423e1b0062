/* What the recorder knows of the process that it is in.
 *
 * The driver calls back from any thread, and within a launch it holds locks of its own: patching
 * there hangs, unless the stream is the default one, and so does waiting for another thread. Both
 * are done a level higher, at the entry and exit of each driver call that launches or instantiates,
 * and `turn` is held between the two. `tables` is for what other callbacks touch too, and is never
 * held during a call into CUDA. */
#ifndef SP_RECORDER_INJECTED_PROCESS_H
#define SP_RECORDER_INJECTED_PROCESS_H

#include "base/names.h"
#include "recorder/device_log.h"
#include "recorder/functions.h"
#include "recorder/injected/api.h"
#include "recorder/spool.h"

#include <pthread.h>
#include <stdatomic.h>

/* A log takes 256 MiB of the GPU while its launch runs, or the next smaller size that is free. */
enum { SP_LARGEST_LOG = 256 << 20, SP_LOG_SIZES = 9, SP_TRANSFER_BYTES = 1 << 20 };

/* The API copies only to and from host memory of its own. */
typedef struct {
    sp_device_log empty_logs[SP_LOG_SIZES]; /* each half the size of the one before */
    unsigned char transfer[SP_TRANSFER_BYTES];
} sp_staging;

/* A context that has the patches. */
typedef struct sp_context {
    struct sp_context *next;
    sp_handle handle;
    sp_staging *staging;
} sp_context;

typedef enum {
    SP_UNPATCHED,
    SP_PATCHED_FOR_LAUNCH, /* until the launch that is being recorded has ended */
    SP_PATCHED_FOR_GOOD    /* a graph may hold its patched code */
} sp_patching;

typedef struct sp_module {
    struct sp_module *next;
    sp_arena *arena; /* holds it, and is freed when it is unloaded */
    sp_handle handle, context;
    uint32_t id;
    const uint8_t *cubin;
    size_t cubin_size;
    sp_functions functions;
    bool is_spooled;
    bool is_captured; /* a launch that is to be recorded has been captured into a graph */
    sp_patching patching;
    int patch_error;     /* the API's, from the last try */
    sp_staging *staging; /* its context's, once it has been patched */
} sp_module;

typedef struct {
    bool is_wanted;
    uint64_t launches;
} sp_kernel_count;

typedef struct {
    sp_api api;
    uint64_t id;
    const char *spool, *kernel;
    uint64_t launches, blocks;
    bool opts_in;
    bool has_captured;   /* any launch */
    atomic_uint last_id; /* of modules and launches */

    pthread_mutex_t turn, tables;
    sp_arena *arena;
    sp_context *contexts;
    sp_module *modules;
    sp_names kernel_names; /* to an index into `kernels` */
    sp_kernel_count *kernels;
    int kernel_count;
} sp_process;

/* spool_write.c. A chunk is some bytes and then some text; either may be NULL. */
void sp_spool(const sp_process *process, sp_chunk_kind kind, uint32_t id, const void *bytes,
              size_t size, const char *text);
/* Makes smemplan refuse the whole run, because some of it has been lost. */
void sp_spoil_spool(const sp_process *process);

/* kernels.c. Whether the kernel matches what was asked for. */
bool sp_is_wanted(const sp_process *process, sp_arena *scratch, const char *mangled);
/* The number of the kernel's next launch, or -1 if that is not to be recorded. With `is_begun` the
 * launch is counted. */
int64_t sp_next_launch(sp_process *process, const char *mangled, bool is_begun);

/* modules.c */
void sp_add_module(sp_process *process, const sp_module_data *data);
void sp_remove_module(sp_process *process, sp_handle handle);
void sp_remove_context(sp_process *process, sp_handle handle);
sp_module *sp_find_module(sp_process *process, sp_handle handle);
/* These need `turn`. */
void sp_patch_for_launch(sp_process *process, sp_module *module);
void sp_unpatch_after_launch(sp_process *process, sp_module *module);
void sp_patch_for_graphs(sp_process *process);

/* launches.c. Only what is launched between these two is recorded. Leaving waits for it. */
void sp_enter_call(sp_process *process);
void sp_leave_call(sp_process *process);
/* At the entry of a call that launches. */
void sp_prepare_launch(sp_process *process, sp_launch_call call);
void sp_begin_launch(sp_process *process, const sp_launch_data *launch);
void sp_begin_graph(const sp_graph_launch_data *graph);
void sp_begin_node(sp_process *process, const sp_launch_data *launch);

#endif
