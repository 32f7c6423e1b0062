/* Writes a recording in the form that format.h gives. */
#include "recording/format.h"
#include "recording/recording.h"

#include <string.h>

static void put(sp_text *out, int64_t value)
{
    unsigned char bytes[SP_MAX_NUMBER_BYTES];
    sp_text_add(out, (const char *)bytes, (size_t)(sp_put_number(bytes, (uint64_t)value) - bytes));
}

static void put_text(sp_text *out, const char *text)
{
    text = text ? text : "";
    put(out, (int64_t)strlen(text));
    sp_text_put(out, text);
}

static void put_site_text(sp_text *out, const char *text, const char *previous)
{
    if (!text || (previous && !strcmp(text, previous))) {
        put(out, text != NULL);
        return;
    }
    put(out, (int64_t)strlen(text) + 2);
    sp_text_put(out, text);
}

static void put_sites(sp_text *out, const sp_site *sites, int count)
{
    const char *library = NULL;
    put(out, count);
    for (int i = 0; i < count; i++) {
        put_site_text(out, sites[i].function, i ? sites[i - 1].function : NULL);
        put(out, sites[i].offset);
        put_site_text(out, sites[i].file, i ? sites[i - 1].file : NULL);
        put(out, sites[i].line);
        put_site_text(out, sites[i].operation, i ? sites[i - 1].operation : NULL);
        put(out, sites[i].inlined_count);
        for (int k = 0; k < sites[i].inlined_count; k++) {
            put_site_text(out, sites[i].inlined[k].file, library);
            put(out, sites[i].inlined[k].line);
            library = sites[i].inlined[k].file;
        }
    }
}

static void put_arrays(sp_text *out, const sp_array *arrays, int count)
{
    put(out, count);
    for (int i = 0; i < count; i++) {
        put_text(out, arrays[i].name);
        put(out, arrays[i].start);
        put(out, arrays[i].bytes);
        put(out, arrays[i].align);
    }
}

static void put_fault(sp_text *out, const sp_fault *fault)
{
    put_text(out, sp_code_name(fault->code));
    put(out, fault->severity);
    put(out, fault->undecided);
    put_text(out, fault->message);
    put_text(out, fault->cure);
    put(out, fault->buffers.count);
    for (int i = 0; i < fault->buffers.count; i++)
        put_text(out, fault->buffers.items[i]);
    put(out, fault->access_count);
    for (int i = 0; i < fault->access_count; i++) {
        const sp_fault_access *access = &fault->accesses[i];
        put_text(out, access->operation);
        put(out, access->writes);
        put(out, access->site);
        put(out, access->rank);
        put(out, access->thread);
    }
}

static void put_simulated(sp_text *out, const sp_simulated *simulated)
{
    put(out, simulated->instructions);
    put(out, simulated->blocks);
    put(out, simulated->needed_dynamic_bytes);
    put(out, simulated->made_up_count);
    for (int i = 0; i < simulated->made_up_count; i++) {
        put(out, simulated->made_up[i].index);
        put_text(out, simulated->made_up[i].value);
    }
    put(out, simulated->unrun_count);
    for (int i = 0; i < simulated->unrun_count; i++)
        put(out, simulated->unrun[i]);
    put_text(out, simulated->printed);
}

static void put_launch(sp_text *out, const sp_recorded_launch *launch)
{
    put_text(out, launch->kernel);
    put_text(out, launch->device);
    put(out, launch->arch);
    put(out, launch->ordinal);
    const int64_t *shapes[] = {launch->grid, launch->block, launch->cluster};
    for (int i = 0; i < 9; i++)
        put(out, shapes[i / 3][i % 3]);
    put(out, launch->registers);
    put(out, launch->static_start);
    put(out, launch->static_bytes);
    put(out, launch->dynamic_start);
    put(out, launch->dynamic_bytes);
    put_sites(out, launch->sites, launch->site_count);
    put(out, launch->unseen_count);
    for (int i = 0; i < launch->unseen_count; i++) {
        const sp_unseen *unseen = &launch->unseen[i];
        put(out, unseen->kind);
        put(out, unseen->site + 1);
        put(out, unseen->barrier + 1);
        put_text(out, unseen->reason);
    }
    put(out, launch->cluster_count);
    for (int i = 0; i < launch->cluster_count; i++) {
        const sp_cluster_log *log = &launch->clusters[i];
        put(out, log->first_block);
        put(out, log->cut);
        put(out, log->event_count);
        put(out, (int64_t)log->size);
        sp_text_add(out, (const char *)log->data, log->size);
    }
    put(out, launch->tells);
    put_arrays(out, launch->arrays, launch->array_count);
    put(out, launch->fault_count);
    for (int i = 0; i < launch->fault_count; i++)
        put_fault(out, &launch->faults[i]);
    put(out, launch->simulated != NULL);
    if (launch->simulated)
        put_simulated(out, launch->simulated);
}

void sp_recording_write(sp_text *out, const sp_recording *recording)
{
    size_t start = out->length;
    sp_text_put(out, SP_RECORDING_MAGIC);
    put(out, SP_RECORDING_VERSION);
    put_text(out, recording->program);
    put(out, recording->launch_count);
    for (int i = 0; i < recording->launch_count; i++)
        put_launch(out, &recording->launches[i]);
    unsigned char checksum[SP_CHECKSUM_BYTES];
    sp_recording_checksum((const unsigned char *)out->data + start, out->length - start, checksum);
    sp_text_add(out, (const char *)checksum, sizeof checksum);
}
