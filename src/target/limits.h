/* A target's limits as a table, for the code that reads, writes or compares all of them. */
#ifndef SP_TARGET_LIMITS_H
#define SP_TARGET_LIMITS_H

#include "target/target.h"

typedef struct {
    const char *key;   /* in JSON */
    const char *label; /* in text */
    size_t offset;     /* of its int64_t in sp_target */
    /* Within these, whatever the other limits are, the occupancy model neither overflows, divides
     * by zero nor takes long. */
    int64_t least, most;
    bool nullable; /* 0 is written as null */
    bool per_chip; /* chips of one architecture differ in it */
    bool optional; /* 0 if it is absent, even for an architecture that the table lacks */
} sp_limit_field;

enum { SP_LIMIT_FIELDS = 17 };
extern const sp_limit_field sp_limit_fields[SP_LIMIT_FIELDS];

int64_t sp_limit_get(const sp_target *target, const sp_limit_field *field);
void sp_limit_set(sp_target *target, const sp_limit_field *field, int64_t value);

/* "1024, 1024, 64", for the limits that are lists. */
const char *sp_limit_list(sp_arena *arena, const int64_t *values, int count);

#endif
