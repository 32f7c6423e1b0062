/* Writes a recording in the form that format.h gives. */
#include "recording/format.h"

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
    put(out, count);
    for (int i = 0; i < count; i++) {
        put_site_text(out, sites[i].function, i ? sites[i - 1].function : NULL);
        put(out, sites[i].offset);
        put_site_text(out, sites[i].file, i ? sites[i - 1].file : NULL);
        put(out, sites[i].line);
    }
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
}

/* FNV-1a's step on little-endian words, with a rotation to bring the high bits down. */
void sp_recording_checksum(const unsigned char *bytes, size_t size,
                           unsigned char checksum[SP_CHECKSUM_BYTES])
{
    uint64_t sum = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        for (size_t i = 0; i < 8 && at + i < size; i++)
            word |= (uint64_t)bytes[at + i] << 8 * i;
        sum = ((sum << 29 | sum >> 35) ^ word) * UINT64_C(0x100000001b3);
    }
    for (int i = 0; i < SP_CHECKSUM_BYTES; i++)
        checksum[i] = (unsigned char)(sum >> 8 * i);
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
