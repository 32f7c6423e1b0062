#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise() */
#include "base/arena.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are caught. */
#if defined(__SANITIZE_ADDRESS__)
#define SEPARATE_FROM 0
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_FROM 0
#endif
#endif
#ifndef SEPARATE_FROM
#define SEPARATE_FROM 16384
#endif

/* Touching fresh memory page by page costs more than much of the work that is done on it. So a
 * large arena goes on in blocks that hold huge pages, and keeps larger allocations in them too.
 * They come from malloc(), since glibc maps aligned ones afresh each time and so never reuses them.
 */
enum { FIRST_BLOCK = 1 << 15, LARGEST_BLOCK = 1 << 23, HUGE_PAGE = 1 << 21 };

typedef struct block {
    struct block *next;
    max_align_t data[];
} block;

typedef struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *data;
} deferred;

struct sp_arena {
    sp_arena *root, *children, *sibling, **link;
    jmp_buf *escape; /* the root's is the one in use */
    deferred *deferred;
    block *current, *full;
    size_t used, capacity; /* of `current` */
    size_t full_bytes;
};

sp_arena *sp_arena_new(void)
{
    sp_arena *arena = calloc(1, sizeof *arena);
    if (arena)
        arena->root = arena;
    return arena;
}

sp_arena *sp_arena_child(sp_arena *parent)
{
    sp_arena *child = sp_arena_new();
    if (!child)
        sp_arena_fail(parent);
    child->root = parent->root;
    child->sibling = parent->children;
    if (child->sibling)
        child->sibling->link = &child->sibling;
    child->link = &parent->children;
    parent->children = child;
    return child;
}

void sp_arena_reset(sp_arena *arena)
{
    for (sp_arena *child = arena->children, *next; child; child = next) {
        next = child->sibling;
        sp_arena_free(child);
    }
    while (arena->deferred) {
        deferred *call = arena->deferred;
        arena->deferred = call->next;
        call->release(call->data);
        free(call);
    }
    while (arena->full) {
        block *next = arena->full->next;
        free(arena->full);
        arena->full = next;
    }
    arena->used = arena->full_bytes = 0;
}

void sp_arena_free(sp_arena *arena)
{
    if (!arena)
        return;
    sp_arena_reset(arena);
    if (arena->link)
        *arena->link = arena->sibling;
    if (arena->sibling)
        arena->sibling->link = arena->link;
    free(arena->current);
    free(arena);
}

bool sp_arena_try(sp_arena *arena, void (*body)(void *), void *data)
{
    sp_arena *volatile root = arena->root;
    jmp_buf *volatile outer = root->escape;
    jmp_buf escape;
    root->escape = &escape;
    if (setjmp(escape)) {
        root->escape = outer;
        return false;
    }
    body(data);
    root->escape = outer;
    return true;
}

void sp_arena_fail(sp_arena *arena)
{
    longjmp(*arena->root->escape, 1);
}

void sp_arena_defer(sp_arena *arena, void (*release)(void *), void *data)
{
    deferred *call = malloc(sizeof *call);
    if (!call) {
        release(data);
        sp_arena_fail(arena);
    }
    *call = (deferred){arena->deferred, release, data};
    arena->deferred = call;
}

static void retire(sp_arena *arena, block *full, size_t bytes)
{
    full->next = arena->full;
    arena->full = full;
    arena->full_bytes += bytes;
}

static void ask_for_huge_pages(void *start, size_t bytes)
{
    size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static bool is_large(const sp_arena *arena)
{
    return SEPARATE_FROM && arena->full_bytes + arena->capacity >= HUGE_PAGE;
}

static void start_block(sp_arena *arena)
{
    size_t capacity = arena->current ? arena->capacity * 2 : FIRST_BLOCK;
    if (is_large(arena))
        capacity = LARGEST_BLOCK;
    block *fresh = malloc(sizeof *fresh + capacity);
    if (!fresh)
        sp_arena_fail(arena);
    ask_for_huge_pages(fresh->data, capacity);
    if (arena->current)
        retire(arena, arena->current, arena->capacity);
    arena->current = fresh;
    arena->capacity = capacity;
    arena->used = 0;
}

void *sp_alloc(sp_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        sp_arena_fail(arena);
    if (bytes + 1 > (is_large(arena) ? HUGE_PAGE / 8 : SEPARATE_FROM)) {
        block *own = calloc(1, sizeof *own + bytes);
        if (!own)
            sp_arena_fail(arena);
        retire(arena, own, bytes);
        ask_for_huge_pages(own->data, bytes);
        return own->data;
    }
    /* A type's alignment divides its size. */
    size_t grain = size % 16 ? 8 : 16;
    size_t start = (arena->used + grain - 1) & ~(grain - 1);
    if (!arena->current || start + bytes > arena->capacity) {
        start_block(arena);
        start = 0;
    }
    arena->used = start + bytes;
    return memset((char *)arena->current->data + start, 0, bytes);
}

void *sp_copy(sp_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = sp_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *sp_grow(sp_arena *arena, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *grown = sp_alloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(grown, items, count * size) : grown;
}
