/* All memory comes from arenas, and is freed with them.
 *
 * Allocation never returns NULL. When memory runs out, control jumps back to the innermost
 * sp_arena_try() of the arena's family, whose caller frees the arena and with it everything that
 * was under way. So code that holds any other resource across an allocation must hand it to
 * sp_arena_defer(). An arena and its children belong to one thread at a time. */
#ifndef SP_BASE_ARENA_H
#define SP_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct sp_arena sp_arena;

/* NULL when memory is short. Allocate from it only inside sp_arena_try(). */
sp_arena *sp_arena_new(void);
/* Scratch space that can be freed early, and is otherwise freed with its parent. */
sp_arena *sp_arena_child(sp_arena *parent);
void sp_arena_free(sp_arena *arena);
/* Frees the contents but keeps a block, so that a hot loop does not call malloc. */
void sp_arena_reset(sp_arena *arena);

/* Runs body(data); false if it ran out of memory. */
bool sp_arena_try(sp_arena *arena, void (*body)(void *), void *data);
/* For memory that ran out somewhere else, such as inside cJSON. */
_Noreturn void sp_arena_fail(sp_arena *arena);
/* Calls release(data) when the arena is freed or reset, or at once if memory is short. */
void sp_arena_defer(sp_arena *arena, void (*release)(void *), void *data);

/* Zeroed memory. */
__attribute__((returns_nonnull)) void *sp_alloc(sp_arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *sp_copy(sp_arena *arena, const void *items, size_t count,
                                               size_t size);
/* Room for one more item in an array that has only ever grown by this call. Its capacity is not
 * stored: it doubles whenever `count` is a power of two. */
__attribute__((returns_nonnull)) void *sp_grow(sp_arena *arena, void *items, size_t count,
                                               size_t size);

#define SP_NEW(arena, type, count) ((type *)sp_alloc(arena, (size_t)(count), sizeof(type)))
/* Appends a zeroed item and gives its address. */
#define SP_PUSH(arena, items, count)                                                               \
    ((items) = sp_grow(arena, items, (size_t)(count), sizeof *(items)), &(items)[(count)++])
#define SP_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
