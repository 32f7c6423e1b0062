/* Linked with --wrap, and given to cJSON too. The allocation numbered FAIL_ALLOCATION fails. As the
 * program exits, it prints how many there were and how many blocks are still live. */
#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic long calls, live, doomed = -1;

static void *counted(void *block)
{
    live += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t size)
{
    return calls++ == doomed ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return calls++ == doomed ? NULL : counted(__real_calloc(count, size));
}

void __wrap_free(void *block)
{
    live -= block != NULL;
    __real_free(block);
}

__attribute__((constructor)) static void start(void)
{
    const char *number = getenv("FAIL_ALLOCATION");
    doomed = number ? strtol(number, NULL, 10) : -1;
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
}
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((destructor)) static void finish(void)
{
    doomed = -1; /* what runs later, such as gcov, is not the program */
    fprintf(stderr, "%ld allocations, %ld live\n", calls, live);
}
