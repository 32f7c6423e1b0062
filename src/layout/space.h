/* The memories that a block's buffers lie in. Each is sized, packed, checked and drawn by the same
 * code, and what differs between them is a row of this table. That code speaks of bytes; in tensor
 * memory its numbers are columns. */
#ifndef SP_LAYOUT_SPACE_H
#define SP_LAYOUT_SPACE_H

typedef enum { SP_SHARED, SP_TENSOR, SP_SPACE_COUNT } sp_memory_space;

typedef struct {
    const char *name;  /* as in a buffer's "space" */
    const char *title; /* "shared memory" */
    const char *unit;  /* "byte" */
} sp_space_info;

extern const sp_space_info sp_spaces[SP_SPACE_COUNT];

#endif
