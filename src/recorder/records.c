#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

static sp_device_record head_at(const uint32_t *start)
{
    sp_device_record head;
    memcpy(&head, start, sizeof head);
    return head;
}

sp_record sp_record_at(const uint32_t *start)
{
    sp_device_record head = head_at(start);
    const uint32_t *arguments = start + SP_RECORD_WORDS;
    sp_record record = {.callback = (sp_callback)head.callback,
                        .rank = head.rank,
                        .warp = (int)(head.cluster_and_warp & 31),
                        .lanes = head.lanes,
                        .cluster = head.cluster_and_warp >> 5,
                        .pc = (uint64_t)head.pc_high << 32 | head.pc_low,
                        .addresses = head.columns ? arguments + head.argument_count : NULL,
                        .data_words = head.columns ? head.columns - 1 : 0};
    memcpy(record.arguments, arguments, head.argument_count * sizeof *arguments);
    return record;
}

void sp_record_column(const sp_record *record, int column, uint32_t values[SP_WARP_LANES])
{
    memset(values, 0, SP_WARP_LANES * sizeof *values);
    if (!record->addresses || column > record->data_words)
        return;
    const uint32_t *next = record->addresses + (ptrdiff_t)column * sp_lane_count(record->lanes);
    SP_EACH_LANE(lane, record->lanes)
    {
        values[lane] = *next++;
    }
}

/* 0 if no whole record starts there. */
static size_t words_of(const uint32_t *start, size_t available)
{
    if (available < SP_RECORD_WORDS)
        return 0;
    sp_device_record head = head_at(start);
    size_t size = (size_t)SP_RECORD_WORDS + head.argument_count +
                  (size_t)head.columns * (size_t)__builtin_popcount(head.lanes);
    bool is_valid = head.lanes && head.callback < SP_CALLBACK_ID_LIMIT &&
                    head.columns <= 1 + SP_MOST_DATA_WORDS &&
                    head.argument_count <= SP_COUNT((sp_record){0}.arguments);
    return is_valid && size <= available ? size : 0;
}

static int by_cluster(const void *left, const void *right)
{
    const uint32_t *a = *(const uint32_t *const *)left, *b = *(const uint32_t *const *)right;
    uint32_t first = head_at(a).cluster_and_warp >> 5, second = head_at(b).cluster_and_warp >> 5;
    return first != second ? (first > second) - (first < second) : (a > b) - (a < b);
}

sp_records sp_list_records(sp_arena *arena, const uint32_t *words, size_t count)
{
    sp_records records = {0};
    bool is_mixed = false;
    for (size_t at = 0, size; (size = words_of(words + at, count - at)); at += size) {
        *SP_PUSH(arena, records.items, records.count) = words + at;
        is_mixed |= head_at(words + at).cluster_and_warp >> 5 != 0;
    }
    if (is_mixed)
        qsort((void *)records.items, records.count, sizeof *records.items, by_cluster);
    return records;
}
