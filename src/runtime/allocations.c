#include "runtime/allocations.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Ranges that overlap count as equal. */
static int compare(const void *left, const void *right)
{
    const sp_allocation *a = left, *b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->size ? -1 : 0;
    return a->address - b->address >= b->size;
}

static void unmap(sp_mapped *mapped)
{
    munmap(mapped->memory.bytes, 2 * sp_marks_offset(mapped->memory.size));
    free(mapped);
}

sp_cuda_status sp_map_allocation(sp_allocations *all, const sp_question *question, int file,
                                 int64_t launches_before)
{
    struct stat status;
    const uint64_t size = question->size, half = sp_marks_offset(size);
    if (size > SP_DEVICE_MEMORY_BYTES || fstat(file, &status) ||
        (uint64_t)status.st_size != 2 * half)
        return SP_CUDA_OUT_OF_MEMORY;
    sp_mapped *mapped = malloc(sizeof *mapped);
    uint8_t *bytes =
        mapped ? mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        free(mapped);
        return SP_CUDA_OUT_OF_MEMORY;
    }
    *mapped = (sp_mapped){
        {question->address, size, bytes, bytes + half}, question->host_visible, launches_before, 0};
    pthread_mutex_lock(&all->lock);
    sp_mapped **kept = (sp_mapped **)tsearch(mapped, &all->tree, compare);
    const bool is_new = kept && *kept == mapped;
    all->host_visible_count += is_new && mapped->host_visible;
    if (!all->end || question->address < all->lowest)
        all->lowest = question->address;
    if (question->address + size > all->end)
        all->end = question->address + size;
    pthread_mutex_unlock(&all->lock);
    if (!is_new)
        unmap(mapped);
    return is_new ? SP_CUDA_OK : SP_CUDA_OUT_OF_MEMORY;
}

sp_mapped *sp_allocation_at(sp_allocations *all, uint64_t address)
{
    /* A search for pointers asks about all of an allocation's data. */
    if (address < all->lowest || address >= all->end)
        return NULL;
    pthread_mutex_lock(&all->lock);
    sp_mapped **node =
        (sp_mapped **)tfind(&(sp_allocation){.address = address, .size = 1}, &all->tree, compare);
    sp_mapped *found = node ? *node : NULL;
    pthread_mutex_unlock(&all->lock);
    return found;
}

void sp_unmap_allocation(sp_allocations *all, uint64_t address)
{
    sp_mapped *mapped = sp_allocation_at(all, address);
    if (!mapped)
        return;
    all->host_visible_count -= mapped->host_visible;
    tdelete(mapped, &all->tree, compare);
    unmap(mapped);
}

void sp_unmap_all(sp_allocations *all)
{
    while (all->tree)
        sp_unmap_allocation(all, (*(sp_mapped **)all->tree)->memory.address);
}
