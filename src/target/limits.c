#include "target/limits.h"

#include "base/arith.h"

#include <inttypes.h>
#include <string.h>

#define FIELD(name, label) #name, label, offsetof(sp_target, name)

const sp_limit_field sp_limit_fields[SP_LIMIT_FIELDS] = {
    {FIELD(sm_count, "SMs"), 1, 1 << 16, true, true, true},
    {FIELD(max_threads_per_block, "threads per block"), 1, 1 << 16, false, false, false},
    {FIELD(max_threads_per_sm, "threads per SM"), SP_WARP_LANES, 1 << 16, false, false, false},
    {FIELD(max_blocks_per_sm, "blocks per SM"), 1, 1 << 10, false, false, false},
    {FIELD(registers_per_sm, "registers per SM"), 1, 1 << 24, false, false, false},
    {FIELD(registers_per_block, "registers per block"), 1, 1 << 24, false, false, false},
    {FIELD(register_partitions, "register partitions"), 1, 64, false, false, false},
    {FIELD(shared_per_sm, "shared bytes per SM"), 1, 1 << 22, false, false, false},
    {FIELD(shared_per_block, "shared bytes per block"), 0, SP_MAX_BYTES, false, false, false},
    {FIELD(shared_per_block_optin, "shared bytes per block, opted in"), 0, SP_MAX_BYTES, false,
     false, false},
    {FIELD(reserved_shared_per_block, "shared bytes reserved per block"), 0, 1 << 22, false, false,
     false},
    {FIELD(shared_granularity, "shared allocation unit"), 16, 1 << 16, false, false, false},
    {FIELD(barriers_per_sm, "barriers per SM"), SP_MAX_BARRIERS, 1 << 16, true, false, true},
    {FIELD(max_cluster_size, "blocks per cluster"), 1, 1 << 10, false, true, false},
    {FIELD(tensor_columns, "columns of tensor memory"), 0, 1 << 16, false, false, true},
    {FIELD(shared_per_block_oversized, "shared bytes per block, oversized"), 1, 1 << 22, true,
     false, true},
    {FIELD(exclusive_tensor_columns, "columns in an exclusive allocation"), 1, 1 << 16, true, false,
     true},
};

int64_t sp_limit_get(const sp_target *target, const sp_limit_field *field)
{
    int64_t value;
    memcpy(&value, (const char *)target + field->offset, sizeof value);
    return value;
}

void sp_limit_set(sp_target *target, const sp_limit_field *field, int64_t value)
{
    memcpy((char *)target + field->offset, &value, sizeof value);
}

const char *sp_limit_list(sp_arena *arena, const int64_t *values, int count)
{
    sp_text list = {.arena = arena};
    for (int i = 0; i < count; i++)
        sp_text_printf(&list, "%s%" PRId64, i ? ", " : "", values[i]);
    return sp_text_string(&list);
}

static void compare_values(sp_findings *findings, sp_loc loc, const sp_target *device,
                           const char *key, const char *own, const char *usual)
{
    if (strcmp(own, usual) != 0)
        sp_report(findings, SP_WARNING, loc,
                  "%s has %s %s, which differs from the %s of sm_%d; using the device's",
                  device->name, key, own, usual, device->arch);
}

void sp_target_compare(sp_findings *findings, sp_loc loc, const sp_target *device)
{
    sp_target usual;
    int64_t room = device->shared_per_sm - device->reserved_shared_per_block;
    bool outgrows_sm = device->shared_per_block_optin > room;
    if (outgrows_sm)
        sp_report(findings, SP_WARNING, loc,
                  "%s has shared_per_block_optin %s, but its shared_per_sm leaves a block only %s; "
                  "using the latter",
                  device->name, sp_commas(device->shared_per_block_optin).text,
                  sp_commas(room).text);
    if (!sp_target_of_arch(device->arch, &usual))
        return;
    if (outgrows_sm)
        usual.shared_per_block_optin = device->shared_per_block_optin;
    for (int i = 0; i < SP_LIMIT_FIELDS; i++) {
        const sp_limit_field *field = &sp_limit_fields[i];
        if (!field->per_chip)
            compare_values(findings, loc, device, field->key,
                           sp_commas(sp_limit_get(device, field)).text,
                           sp_commas(sp_limit_get(&usual, field)).text);
    }
    sp_arena *arena = findings->arena;
    compare_values(findings, loc, device, "max_block_dims",
                   sp_limit_list(arena, device->max_block_dims, 3),
                   sp_limit_list(arena, usual.max_block_dims, 3));
    compare_values(findings, loc, device, "carveouts_kib",
                   sp_limit_list(arena, device->carveouts_kib, device->carveout_count),
                   sp_limit_list(arena, usual.carveouts_kib, usual.carveout_count));
}
