#define _GNU_SOURCE /* NOLINT: for memfd_create() and tdestroy() */
#include "runtime/standin/memory.h"

#include "sim/device.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Allocations are asked to lie one after another from here, so that a run repeats. */
#define FIRST_ADDRESS (UINT64_C(0x2000) << 32)
enum { SPACING = 1 << 16 };

static void *tree;
static sp_memory *registered;
static size_t allocated_bytes;
static uint64_t next_address = FIRST_ADDRESS;
static uint64_t launches, ended_launches;
static sp_cuda_status failure; /* of a kernel; it lasts until the device is reset */
static bool told_of_made_up;

static sp_cuda_status wait_for_launches(sp_question_kind how)
{
    if (ended_launches == launches)
        return failure;
    sp_exchange printed = {0};
    const sp_cuda_status status = sp_ask((sp_question){.kind = how}, &printed);
    if (status == SP_CUDA_NOT_READY)
        return failure;
    ended_launches = launches;
    failure = failure ? failure : status;
    if (printed.answer_size) {
        fwrite(printed.answer, 1, printed.answer_size, stdout);
        fflush(stdout);
    }
    return failure;
}

sp_cuda_status sp_synchronize(void)
{
    return wait_for_launches(SP_ASK_CATCH_UP);
}

sp_cuda_status sp_finish_launches(void)
{
    return wait_for_launches(SP_ASK_WAIT);
}

/* Ranges that overlap count as equal. */
static int compare(const void *left, const void *right)
{
    const sp_memory *a = left, *b = right;
    const uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return a_start + a->size <= b_start ? -1 : b_start + b->size <= a_start;
}

static sp_memory *overlapping(const void *start, size_t size)
{
    sp_memory wanted = {.size = size};
    memcpy((void *)&wanted.start, (const void *)&start, sizeof start);
    sp_memory **found = (sp_memory **)tfind(&wanted, &tree, compare);
    return found ? *found : NULL;
}

sp_memory *sp_memory_at(const void *address)
{
    return overlapping(address, 1);
}

size_t sp_allocated_bytes(void)
{
    return allocated_bytes;
}

static void unmap(sp_memory *memory)
{
    if (memory->mapping)
        munmap(memory->mapping, 2 * sp_marks_offset(memory->size));
    free(memory->as_sent);
    free(memory);
}

static sp_cuda_status map(sp_memory *memory, int file)
{
    const size_t half = sp_marks_offset(memory->size);
    if (file < 0 || ftruncate(file, (off_t)(2 * half)))
        return SP_CUDA_OUT_OF_MEMORY;
    void *wanted = (void *)next_address; /* NOLINT(performance-no-int-to-ptr) */
    uint8_t *mapping = mmap(wanted, 2 * half, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED)
        return SP_CUDA_OUT_OF_MEMORY;
    next_address += (2 * half / SPACING + 2) * SPACING;
    memory->mapping = mapping;
    memory->marks = mapping + half;
    memory->start = memory->start ? memory->start : mapping;
    /* We do not see the program's own stores. */
    if (memory->kind != SP_DEVICE_MEMORY)
        memset(memory->marks, SP_BYTE_REAL, memory->size);
    if (memory->kind == SP_REGISTERED_MEMORY && !(memory->as_sent = malloc(memory->size)))
        return SP_CUDA_OUT_OF_MEMORY;
    return sp_ask((sp_question){.kind = SP_ASK_ALLOCATE,
                                .address = (uintptr_t)memory->start,
                                .size = memory->size,
                                .host_visible = memory->kind != SP_DEVICE_MEMORY},
                  &(sp_exchange){.file = &file});
}

sp_cuda_status sp_allocate(void **start, sp_memory wanted)
{
    const size_t size = wanted.size;
    const bool is_given = wanted.kind == SP_REGISTERED_MEMORY;
    if (!start || (is_given && (!wanted.start || !size)))
        return SP_CUDA_INVALID_VALUE;
    *start = NULL;
    if (failure || !size)
        return failure;
    if (size > SP_DEVICE_MEMORY_BYTES - allocated_bytes)
        return SP_CUDA_OUT_OF_MEMORY;
    const sp_memory *other = is_given ? overlapping(wanted.start, size) : NULL;
    if (other)
        return SP_IF_VALID(other->kind == SP_REGISTERED_MEMORY,
                           SP_CUDA_HOST_MEMORY_ALREADY_REGISTERED);
    sp_memory *memory = malloc(sizeof *memory);
    if (!memory)
        return SP_CUDA_OUT_OF_MEMORY;
    *memory = wanted;
    memory->launches_before = launches;
    const int file = memfd_create("device memory", MFD_CLOEXEC);
    sp_cuda_status status = map(memory, file);
    close(file);
    if (status || !tsearch(memory, &tree, compare)) {
        unmap(memory);
        return status ? status : SP_CUDA_OUT_OF_MEMORY;
    }
    if (is_given) {
        memory->next_registered = registered;
        registered = memory;
    }
    if (memory->use && (memory->use->now += size) > memory->use->most)
        memory->use->most = memory->use->now;
    allocated_bytes += size;
    *start = memory->start;
    return SP_CUDA_OK;
}

static void release(sp_memory *memory)
{
    sp_ask((sp_question){.kind = SP_ASK_FREE, .address = (uintptr_t)memory->start}, NULL);
    sp_memory **link = &registered;
    while (*link && *link != memory)
        link = &(*link)->next_registered;
    if (*link)
        *link = memory->next_registered;
    if (memory->use)
        memory->use->now -= memory->size;
    allocated_bytes -= memory->size;
    unmap(memory);
}

sp_cuda_status sp_free_memory(sp_memory *memory)
{
    const sp_cuda_status status = sp_finish_launches();
    tdelete(memory, &tree, compare);
    release(memory);
    return status;
}

static void keep_or_release(void *item)
{
    const sp_memory *memory = item;
    if (memory->owner != SP_OF_POOL || !tsearch(memory, &tree, compare))
        release(item);
}

void sp_reset_memory(void)
{
    void *before = tree;
    sp_finish_launches();
    tree = NULL;
    tdestroy(before, keep_or_release);
    failure = SP_CUDA_OK;
}

bool sp_is_one_stretch(const void *start, size_t size)
{
    const sp_memory *memory = sp_memory_at(start);
    if (!memory)
        return start && ((uintptr_t)start < FIRST_ADDRESS || (uintptr_t)start >= next_address);
    return size <= memory->size - (size_t)((const uint8_t *)start - memory->start);
}

/* One side of a copy or a fill. */
typedef struct {
    uint8_t *marks; /* NULL for the program's ordinary memory */
    bool on_device, may_be_in_use;
} stretch;

static stretch stretch_from(const void *start)
{
    const sp_memory *memory = sp_memory_at(start);
    /* What launches do to registered memory has ended with their call. */
    if (!memory || memory->kind == SP_REGISTERED_MEMORY)
        return (stretch){0};
    return (stretch){memory->marks + ((const uint8_t *)start - memory->start),
                     memory->kind == SP_DEVICE_MEMORY, memory->launches_before < launches};
}

sp_cuda_status sp_copy_bytes(void *to, const void *from, size_t size)
{
    const stretch target = stretch_from(to), source = stretch_from(from);
    if (target.may_be_in_use || source.may_be_in_use ? sp_finish_launches() : sp_synchronize())
        return failure;
    memmove(to, from, size);
    if (!target.on_device && source.marks && !told_of_made_up &&
        memchr(source.marks, SP_BYTE_MADE_UP, size))
        told_of_made_up = !sp_ask((sp_question){.kind = SP_TELL_MADE_UP}, NULL);
    if (target.on_device && source.marks)
        memmove(target.marks, source.marks, size);
    else if (target.marks)
        memset(target.marks, SP_BYTE_REAL, size);
    return SP_CUDA_OK;
}

sp_cuda_status sp_fill(void *to, unsigned value, size_t width, size_t count)
{
    const stretch target = stretch_from(to);
    if (target.may_be_in_use && sp_finish_launches())
        return failure;
    if (width == 1)
        memset(to, (int)value, count);
    for (size_t i = 0; width > 1 && i < count; i++)
        memcpy((uint8_t *)to + i * width, &value, width);
    if (target.marks)
        memset(target.marks, SP_BYTE_REAL, count * width);
    return failure;
}

sp_cuda_status sp_send_launch(sp_cuda_launch launch, const void *parameters, size_t size)
{
    if (failure)
        return failure;
    for (const sp_memory *memory = registered; memory; memory = memory->next_registered)
        memcpy(memory->mapping, memcpy(memory->as_sent, memory->start, memory->size), memory->size);
    const sp_cuda_status status = sp_ask((sp_question){.kind = SP_ASK_LAUNCH, .launch = launch},
                                         &(sp_exchange){.bytes = parameters, .size = size});
    launches += !status;
    if (registered)
        sp_finish_launches();
    /* Only what the kernel changed goes back, as other threads may be writing the rest. */
    for (const sp_memory *memory = registered; memory; memory = memory->next_registered)
        for (size_t i = 0; i < memory->size; i++)
            if (memory->mapping[i] != memory->as_sent[i])
                memory->start[i] = memory->mapping[i];
    return status;
}
