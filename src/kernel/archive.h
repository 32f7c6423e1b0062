/* The members of a static library or a zip file, such as a wheel. Nothing is written to disk. */
#ifndef SP_KERNEL_ARCHIVE_H
#define SP_KERNEL_ARCHIVE_H

#include "base/arena.h"
#include "kernel/libraries.h"

typedef struct sp_archive sp_archive;

typedef struct {
    const char *name; /* until the next member; NULL past the last */
    uint64_t size;    /* as the archive claims it */
} sp_member;

bool sp_is_archive(const uint8_t *start, size_t length);
/* It is closed with the arena. */
sp_damage sp_open_archive(sp_arena *arena, sp_libraries *libraries, sp_bytes bytes,
                          sp_archive **opened);
/* The next regular file. After damage, there is no next. */
sp_damage sp_next_member(sp_archive *archive, sp_member *member);
/* The member's next bytes. `to_the_end` tests that these are its last, and its checksum. */
sp_damage sp_read_member(sp_archive *archive, uint8_t *into, uint64_t size, bool to_the_end);

#endif
