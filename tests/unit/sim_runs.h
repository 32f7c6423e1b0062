/* Runs small kernels in PTX as a program would, on memory of the test's own. */
#ifndef SP_TESTS_SIM_RUNS_H
#define SP_TESTS_SIM_RUNS_H

#include "check.h"
#include "recording/log.h"
#include "sim/sim.h"

#include <string.h>

enum { SIM_WORDS = 4096 };
#define SIM_MEMORY_AT (UINT64_C(1) << 45)

typedef struct {
    /* What to run. The body has its thread in %t and its block in %b, the memory's address in %m,
     * and the array `s`; what it leaves in %v goes to word `%b * threads + %t`. */
    const char *functions, *body;
    int threads, blocks, cluster;
    int64_t budget;

    uint32_t words[SIM_WORDS];
    uint8_t marks[4 * SIM_WORDS];
    sp_allocation allocation;
    const sp_recorded_launch *launch; /* NULL after an error */
    sp_sim_error error;
    int64_t events[SP_EVENT_KIND_COUNT], clusters, last_block;
    unsigned flags[SP_EVENT_KIND_COUNT]; /* that any event of the kind had */
    bool in_cluster;
} sim_case;

static inline const sp_allocation *sim_reach(void *data, uint64_t address, unsigned use)
{
    const sp_allocation *allocation = &((sim_case *)data)->allocation;
    (void)use;
    return address - allocation->address < allocation->size ? allocation : NULL;
}

static inline void sim_begin_launch(void *data, sp_recorded_launch *launch)
{
    ((sim_case *)data)->launch = launch;
}

static inline void sim_begin_cluster(void *data, int64_t first_block)
{
    sim_case *c = data;
    CHECK(!c->in_cluster && (!c->clusters++ || first_block > c->last_block), "clusters overlap");
    c->in_cluster = true;
    c->last_block = first_block;
}

static inline void sim_event(void *data, const sp_event *event)
{
    sim_case *c = data;
    const char *fault = sp_event_fault(c->launch, event);
    CHECK(c->in_cluster && !fault, "an event is out of range: %s", fault ? fault : "its cluster");
    c->events[event->kind]++;
    c->flags[event->kind] |= event->flags;
}

static inline void sim_end_cluster(void *data)
{
    ((sim_case *)data)->in_cluster = false;
}

static inline const char *sim_text(sp_arena *arena, const sim_case *c)
{
    return sp_format(
        arena,
        ".version 8.7\n.target sm_90\n.address_size 64\n%s\n.entry k(.param .u64 memory)\n{\n"
        ".reg .b32 %%t, %%b, %%v, %%s, %%r<16>;\n.reg .b64 %%m, %%d<8>;\n.reg .b16 %%h<4>;\n"
        ".reg .pred %%p<4>;\n.shared .align 128 .b8 s[4096];\nld.param.u64 %%m, [memory];\n"
        "mov.u32 %%t, %%tid.x;\nmov.u32 %%b, %%ctaid.x;\nmov.u32 %%s, s;\nmov.u32 %%v, 0;\n%s\n"
        "mad.lo.u32 %%t, %%b, %d, %%t;\nmad.wide.u32 %%m, %%t, 4, %%m;\n"
        "st.global.u32 [%%m], %%v;\nret;\n}\n",
        c->functions ? c->functions : "", c->body, c->threads);
}

static inline void sim_run(sp_arena *arena, sim_case *c)
{
    const char *text = sim_text(arena, c);
    sp_ptx_error error;
    const sp_ptx_module *module = sp_ptx_parse(arena, text, strlen(text), &error);
    CHECK(module, "line %d: %s\n%s", error.line, error.message, text);
    int kernel = 0;
    while (!module->functions[kernel].is_kernel)
        kernel++;

    const uint64_t address = SIM_MEMORY_AT;
    const uint8_t *const parameters[] = {(const uint8_t *)&address};
    const sp_sim_device device = {.reach = sim_reach, .data = c, .parameters = parameters};
    const sp_sim_request request = {.module = module,
                                    .kernel = kernel,
                                    .device = "H100",
                                    .arch = 90,
                                    .grid = {c->blocks ? c->blocks : 1, 1, 1},
                                    .block = {c->threads, 1, 1},
                                    .cluster = {c->cluster ? c->cluster : 1, 1, 1},
                                    .budget = c->budget,
                                    .device_memory = &device};
    const sp_event_sink sink = {c, sim_begin_launch, sim_begin_cluster, sim_event, sim_end_cluster};
    memset(c->marks, SP_BYTE_REAL, sizeof c->marks);
    c->allocation = (sp_allocation){address, sizeof c->words, (uint8_t *)c->words, c->marks};
    c->launch = sp_simulate(arena, &request, &sink, &c->error);
    CHECK(!c->in_cluster, "the last cluster did not end");
}

/* Runs it, and checks that nothing stood in its way. */
static inline void sim_run_soundly(sp_arena *arena, sim_case *c)
{
    sim_run(arena, c);
    const sp_recorded_launch *launch = c->launch;
    CHECK(launch, "line %d: %s\n%s", c->error.line, c->error.message, c->body);
    CHECK(!launch->fault_count, "%s\n%s", launch->faults->message, c->body);
    CHECK(!launch->unseen_count, "%s\n%s", launch->unseen->reason, c->body);
    CHECK(launch->simulated->complete, "%s", c->body);
}

#endif
