/* Runs a launch of a kernel's PTX on the CPU, and streams its events to a sink. docs/simulator.md
 * says how. Launches of one module may run on several threads at once, each with its own arena. */
#ifndef SP_SIM_SIM_H
#define SP_SIM_SIM_H

#include "ptx/module.h"
#include "recording/launch.h"
#include "sim/device.h"
#include "sim/tensor_map.h"

/* In warp instructions, for one launch: some seconds of work. */
#define SP_SIM_BUDGET INT64_C(100000000)

/* "--arg 2=96", or "--arg 0+16=96" for the member at byte 16 of a struct. */
typedef struct {
    int index;
    int64_t offset;
    const char *value; /* a whole number, perhaps in hex, or a decimal fraction */
} sp_given_argument;

/* A buffer that a generated header has laid out inside one array. */
typedef struct {
    const char *name;
    int64_t start, bytes; /* the first counts from the array's start */
    int64_t overread;     /* bytes past its end that may be read */
    bool is_alias;
} sp_sim_buffer;

/* Values for all of a kernel's arguments, and where in the grid they run. */
typedef struct {
    const struct sp_argument_field *fields;
    /* The cluster to run, counted along each axis. Any but the first ends a grid that is made for
     * it. */
    int64_t cluster[3];
    const char *difference; /* from the first choice: "argument 2 = 0, argument 3+16 = 1" */
} sp_choice;

static inline bool sp_is_later_cluster(const int64_t cluster[3])
{
    return cluster[0] || cluster[1] || cluster[2];
}

typedef struct {
    sp_choice *items;
    int count;
} sp_choices;

typedef struct {
    const sp_ptx_module *module;
    int kernel;         /* one of its functions, whose body has been read */
    const char *device; /* the target's name, for the launch's description */
    int arch;           /* 90 for sm_90 */
    /* Each at least 1. The cluster divides the grid, and a block has at most 1,024 threads. */
    int64_t grid[3], block[3], cluster[3];
    int64_t dynamic_bytes; /* -1 if unknown: the launch then gets what it turns out to need */
    int64_t most_bytes;    /* of shared memory that the target gives a block; 0 for 227 KiB */
    const sp_given_argument *arguments;
    int argument_count;
    bool grid_is_unknown; /* so a further choice may be for a later cluster */
    /* May be NULL. It gets further made-up arguments that are worth a run of one cluster. */
    sp_choices *further;
    const sp_choice *choice; /* one of those, to run in place of a search; or NULL */
    int64_t blocks; /* run exactly the first so many; 0 for all, or else the first and the last */
    int64_t budget; /* 0 for SP_SIM_BUDGET */
    /* For faults to name: the buffers inside the module's variable `arena`, or for -1 inside the
     * dynamic bytes. A traced header adds word n of a constant array of zeros to the address of
     * buffer n. If `zeros` is 1 + that variable, such an address must stay inside its buffer. */
    const sp_sim_buffer *buffers;
    int buffer_count, arena, zeros;
    /* NULL if the kernel surely has these buffers. A template or runtime params may give it other
     * sizes, so this is asked before an overrun of one is reported. */
    bool (*has_buffers)(void *data);
    void *buffers_data;
    /* A traced header adds a multiple of 1,024 to each column of tensor memory. Only events keep
     * it. */
    bool tags_columns;
    /* For a kernel alone: the boxes of the tensor maps among its parameters, in order. */
    const sp_box_bytes *boxes;
    int box_count;
    /* May be NULL. Called after each cluster, with the blocks that have run and that will. */
    void (*progress)(void *data, int64_t done, int64_t total);
    void *progress_data;
    /* May be NULL. Asked once a kernel alone has run. If it gives a sink, the first cluster runs
     * again for that, and there made-up values that are equal only by chance count as different. */
    const sp_event_sink *(*second_look)(void *data);
    void *second_look_data;
    /* For a launch that a program makes; NULL for a kernel alone. */
    const sp_sim_device *device_memory;
    /* May be NULL. Once another thread sets it, the launch soon ends, unfinished. */
    const _Atomic bool *stop;
    /* May be NULL. It then takes what printf and assert write, in place of `printed`. */
    void (*print)(void *data, const char *text, size_t length);
    void *print_data;
} sp_sim_request;

/* Why a launch could not start: an instruction with the wrong operands, or a bad argument. */
typedef struct {
    const char *message; /* users' text in it is already printable */
    int line;            /* in the PTX; 0 if the request is at fault */
} sp_sim_error;

/* The launch, with its faults and `simulated`; or NULL and *error, and then the sink has seen
 * nothing. The sink may be NULL. Whether the target would refuse the launch is not judged here. */
sp_recorded_launch *sp_simulate(sp_arena *arena, const sp_sim_request *request,
                                const sp_event_sink *sink, sp_sim_error *error);

/* The static shared memory of a kernel whose body has been read, as ptxas lays it out. */
int64_t sp_sim_static_bytes(sp_arena *arena, const sp_ptx_module *module, int kernel);

/* What a pointer to one of the module's functions holds, for initialisers. It fits in 32 bits. */
static inline uint64_t sp_sim_function_address(int function)
{
    return (UINT64_C(1) << 25) + 16 * (uint64_t)function;
}

#endif
