#include "report/trace.h"

#include "base/json_writer.h"

static void write_strings(sp_json_writer *json, const char *key, const char *const *items,
                          int count)
{
    sp_json_open_line(json, key, "[");
    for (int i = 0; i < count; i++)
        sp_json_string(json, NULL, items[i]);
    sp_json_close(json, "]");
}

static void write_dimensions(sp_json_writer *json, const char *key, const int64_t dimensions[3])
{
    sp_json_open_line(json, key, "[");
    for (int d = 0; d < 3; d++)
        sp_json_int(json, NULL, dimensions[d]);
    sp_json_close(json, "]");
}

static void write_site(sp_json_writer *json, const sp_site *site)
{
    sp_json_string(json, "file", site->file);
    sp_json_int_or_null(json, "line", site->file ? site->line : -1);
    sp_json_string(json, "function", site->function);
    sp_json_int(json, "code_offset", site->offset);
    sp_json_open_line(json, "inlined", "[");
    for (int i = 0; i < site->inlined_count; i++) {
        sp_json_open(json, NULL, "{");
        sp_json_string(json, "file", site->inlined[i].file);
        sp_json_int(json, "line", site->inlined[i].line);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_finding(sp_json_writer *json, const sp_trace_finding *item)
{
    static const char *const accepters[] = {
        [SP_ACCEPTED_BY_FLAG] = "flag", [SP_ACCEPTED_BY_COMMENT] = "comment"};
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "code", sp_code_name(item->finding.code));
    sp_json_string(json, "severity", sp_severity_name(item->finding.severity));
    sp_json_bool(json, "undecided", item->undecided);
    sp_json_string(json, "accepted", accepters[item->finding.accepted]);
    write_strings(json, "buffers", item->buffers.items, item->buffers.count);
    sp_json_string(json, "message", item->finding.message);
    sp_json_string(json, "cure", item->cure);
    const sp_finding *own = &item->finding;
    bool in_layout = !own->file && own->loc.source;
    sp_json_string(json, "file", in_layout ? own->loc.source->name : own->file);
    sp_json_int_or_null(json, "line",
                        in_layout   ? sp_locate(own->loc).line
                        : own->file ? own->line
                                    : -1);
    sp_json_open(json, "accesses", "[");
    for (int i = 0; i < item->access_count; i++) {
        const sp_shown_access *access = &item->accesses[i];
        sp_json_open_line(json, NULL, "{");
        sp_json_string(json, "operation", access->operation);
        sp_json_bool(json, "writes", access->writes);
        sp_json_string(json, "buffer", access->buffer);
        write_site(json, access->site);
        sp_json_int(json, "cluster_rank", access->rank);
        sp_json_int(json, "thread", access->thread);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void write_judgement(sp_json_writer *json, const sp_traced_launch *launch)
{
    sp_json_bool(json, "judged", launch->arena);
    const sp_instance *instance =
        launch->arena ? launch->arena->real->resolved->layout->instance : NULL;
    sp_json_int_or_null(json, "instance", instance ? instance->index : -1);
    sp_json_string(json, "verdict", sp_trace_verdict_name(launch->verdict));
    sp_json_open(json, "findings", "[");
    for (int i = 0; i < launch->finding_count; i++)
        write_finding(json, &launch->findings[i]);
    sp_json_close(json, "]");
    sp_json_open(json, "unjudged", "[");
    for (int i = 0; i < launch->unjudged_count; i++) {
        const sp_unjudged_pair *pair = &launch->unjudged[i];
        sp_json_open_line(json, NULL, "{");
        write_strings(json, "buffers", pair->buffers, 2);
        sp_json_bool(json, "inconclusive", pair->inconclusive);
        sp_json_string(json, "reason", pair->reason);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    write_strings(json, "unseen", launch->unseen.items, launch->unseen.count);
    write_strings(json, "unsupported", launch->unsupported.items, launch->unsupported.count);
}

static void write_untouched(sp_json_writer *json, const sp_traced_launch *launch)
{
    sp_json_int(json, "touched_bytes", launch->touched_bytes);
    sp_json_int(json, "untouched_bytes", launch->untouched_bytes);
    sp_json_open(json, "untouched", "[");
    for (int i = 0; i < launch->untouched_count; i++) {
        const sp_untouched *item = &launch->untouched[i];
        sp_json_open_line(json, NULL, "{");
        if (item->buffer) {
            sp_json_string(json, "buffer", item->buffer);
        } else {
            sp_json_string(json, "storage", item->is_static ? "static" : "dynamic");
            sp_json_int(json, "offset", item->offset);
        }
        sp_json_int(json, "bytes", item->bytes);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_conflicts(sp_json_writer *json, const sp_traced_launch *launch)
{
    sp_json_int(json, "worst_wavefronts", launch->worst_wavefronts);
    sp_json_open(json, "bank_conflicts", "[");
    for (int i = 0; i < launch->conflict_count; i++) {
        const sp_conflicted_line *line = &launch->conflicts[i];
        sp_json_open_line(json, NULL, "{");
        write_site(json, line->site);
        sp_json_string(json, "operation", line->operation);
        sp_json_string(json, "buffer", line->buffer);
        sp_json_int(json, "lane_bytes", line->width);
        sp_json_int(json, "wavefronts", line->worst);
        sp_json_int(json, "ideal_wavefronts", line->ideal);
        sp_json_int(json, "runs", line->runs);
        sp_json_int(json, "excess_wavefronts", line->excess);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
}

static void write_simulated(sp_json_writer *json, const sp_traced_launch *launch)
{
    const sp_simulated *simulated = launch->recorded->simulated;
    const sp_simulation_facts *facts = launch->facts;
    sp_json_string(json, "file", facts ? facts->file : NULL);
    sp_json_string(json, "assumed", facts ? facts->assumed : NULL);
    sp_json_int(json, "instructions", simulated->instructions);
    sp_json_int(json, "needed_dynamic_bytes",
                facts ? facts->needed_dynamic_bytes : simulated->needed_dynamic_bytes);
    sp_json_open(json, "made_up", "[");
    for (int i = 0; i < simulated->made_up_count; i++) {
        sp_json_open_line(json, NULL, "{");
        sp_json_int(json, "argument", simulated->made_up[i].index);
        sp_json_string(json, "value", simulated->made_up[i].value);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_open(json, "unrun", "[");
    for (int i = 0; i < simulated->unrun_count; i++) {
        sp_json_open_line(json, NULL, "{");
        write_site(json, &launch->recorded->sites[simulated->unrun[i]]);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_string(json, "printed", simulated->printed ? simulated->printed : "");
}

static void write_launch(sp_json_writer *json, const sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "kernel", launch->name);
    sp_json_string(json, "mangled", recorded->kernel);
    sp_json_int(json, "launch", recorded->ordinal);
    sp_json_string(json, "device", recorded->device);
    write_dimensions(json, "grid", recorded->grid);
    write_dimensions(json, "block", recorded->block);
    write_dimensions(json, "cluster", recorded->cluster);
    sp_json_int(json, "threads", recorded->threads);
    sp_json_int(json, "registers", recorded->registers);
    const sp_simulation_facts *facts = launch->facts;
    sp_json_int(json, "static_bytes", facts ? facts->static_bytes : recorded->static_bytes);
    sp_json_int(json, "dynamic_bytes", facts ? facts->dynamic_bytes : recorded->dynamic_bytes);
    sp_json_int(json, "recorded_blocks", sp_judged_blocks(recorded));
    sp_json_int(json, "events", launch->events);
    if (recorded->simulated)
        write_simulated(json, launch);
    write_judgement(json, launch);
    write_untouched(json, launch);
    write_conflicts(json, launch);
    sp_json_close(json, "}");
}

void sp_write_trace_json(sp_text *out, const sp_trace_result *trace)
{
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "program", trace->program);
    sp_json_string(&json, "layout", trace->layout ? trace->layout->name : NULL);
    sp_json_string(&json, "verdict", sp_trace_verdict_name(trace->verdict));
    int accepted = 0;
    for (int i = 0; i < trace->launch_count; i++)
        for (int k = 0; k < trace->launches[i].finding_count; k++)
            accepted += trace->launches[i].findings[k].finding.accepted != SP_NOT_ACCEPTED;
    sp_json_int(&json, "accepted", accepted);
    write_strings(&json, "unseen", trace->unseen.items, trace->unseen.count);
    write_strings(&json, "notes", trace->notes.items, trace->notes.count);
    sp_json_open(&json, "launches", "[");
    for (int i = 0; i < trace->launch_count; i++)
        write_launch(&json, &trace->launches[i]);
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
