#include "recorder/spool_read.h"

void *sp_load_pieces(sp_arena *arena, const sp_bytes *pieces, int count, size_t *size)
{
    *size = 0;
    for (int i = 0; i < count; i++)
        *size += pieces[i].size;
    unsigned char *joined = sp_alloc(arena, *size + 1, 1), *at = joined;
    for (int i = 0; i < count; at += pieces[i++].size)
        if (sp_bytes_read(pieces[i], 0, pieces[i].size, at))
            return NULL;
    return joined;
}

/* Reads a structure, and gives the text after it; NULL if it cannot. */
static const char *read_body(sp_arena *arena, sp_bytes body, void *head, size_t head_size)
{
    size_t size;
    const char *bytes = sp_load_pieces(arena, &body, 1, &size);
    if (!bytes || size < head_size)
        return NULL;
    if (head)
        memcpy(head, bytes, head_size);
    return bytes + head_size;
}

static bool add_launch(sp_arena *arena, sp_spool_contents *spool, const sp_chunk *chunk,
                       sp_bytes body)
{
    sp_raw_launch *launch = SP_PUSH(arena, spool->launches, spool->launch_count);
    launch->process = chunk->process;
    launch->id = chunk->id;
    launch->failure = "its process ended before it did";
    launch->kernel = read_body(arena, body, &launch->figures, sizeof launch->figures);
    launch->figures.device[sizeof launch->figures.device - 1] = '\0';
    return launch->kernel != NULL;
}

static bool add_to_launch(sp_arena *arena, sp_spool_contents *spool, const sp_chunk *chunk,
                          sp_bytes body)
{
    int i = spool->launch_count - 1;
    while (i >= 0 &&
           (spool->launches[i].process != chunk->process || spool->launches[i].id != chunk->id))
        i--;
    if (i < 0)
        return false;
    sp_raw_launch *launch = &spool->launches[i];
    switch (chunk->kind) {
    case SP_CHUNK_FUNCTION: {
        sp_loaded_function *function = SP_PUSH(arena, launch->functions, launch->function_count);
        function->name = read_body(arena, body, &function->place, sizeof function->place);
        return function->name != NULL;
    }
    case SP_CHUNK_RECORDS:
        *SP_PUSH(arena, launch->pieces, launch->piece_count) = body;
        return true;
    case SP_CHUNK_FAILURE:
        launch->failure = read_body(arena, body, NULL, 0);
        return launch->failure != NULL;
    case SP_CHUNK_END:
        launch->failure = NULL;
        return true;
    default:
        return false;
    }
}

static bool add_chunk(sp_arena *arena, sp_spool_contents *spool, const sp_chunk *chunk,
                      sp_bytes body)
{
    switch (chunk->kind) {
    case SP_CHUNK_UNAVAILABLE:
        spool->unavailable = read_body(arena, body, NULL, 0);
        return spool->unavailable != NULL;
    case SP_CHUNK_SKIPPED: {
        const char *name = read_body(arena, body, NULL, 0);
        *SP_PUSH(arena, spool->skipped.items, spool->skipped.count) = name;
        return name != NULL;
    }
    case SP_CHUNK_CUBIN:
        *SP_PUSH(arena, spool->cubins, spool->cubin_count) =
            (sp_raw_cubin){chunk->process, chunk->id, body};
        return true;
    case SP_CHUNK_LAUNCH:
        return add_launch(arena, spool, chunk, body);
    default:
        return add_to_launch(arena, spool, chunk, body);
    }
}

static int find_cubin(const sp_spool_contents *spool, const sp_raw_launch *launch)
{
    int i = spool->cubin_count - 1;
    while (i >= 0 && (spool->cubins[i].process != launch->process ||
                      spool->cubins[i].id != launch->figures.cubin))
        i--;
    return i;
}

sp_spool_contents sp_read_spool(sp_arena *arena, sp_bytes spool)
{
    sp_spool_contents contents = {0};
    sp_chunk chunk;
    if (sp_bytes_read(spool, 0, sizeof chunk, &chunk) || chunk.kind != SP_CHUNK_START)
        return contents;
    for (uint64_t at = sizeof chunk; at < spool.size; at += sizeof chunk + chunk.size)
        if (sp_bytes_read(spool, at, sizeof chunk, &chunk) ||
            !sp_bytes_hold(spool, at + sizeof chunk, chunk.size) ||
            !add_chunk(arena, &contents, &chunk,
                       sp_bytes_part(spool, at + sizeof chunk, chunk.size)))
            return contents;
    for (int i = 0; i < contents.launch_count; i++)
        contents.launches[i].cubin = find_cubin(&contents, &contents.launches[i]);
    contents.is_whole = true;
    return contents;
}
