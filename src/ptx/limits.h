/* How much the PTX parser takes. smemplan-simulate(1) states each limit. */
#ifndef SP_PTX_LIMITS_H
#define SP_PTX_LIMITS_H

enum {
    SP_PTX_NEWEST_VERSION = 95,        /* a later one is read too, if it has no new syntax */
    SP_PTX_MAX_MIB = 1024,             /* of a module's text, and of all its initial data */
    SP_PTX_MAX_NESTING = 64,           /* of scopes, of brackets, and of an array's dimensions */
    SP_PTX_MAX_NAME_BYTES = 1 << 20,   /* of a name, a number or a string */
    SP_PTX_MAX_OPERANDS = 1024,        /* in one instruction, counting those in brackets */
    SP_PTX_MAX_MODIFIERS = 32,         /* of one instruction */
    SP_PTX_MAX_INSTRUCTIONS = 1 << 22, /* in one function */
    /* A module may list, and name in instructions, this many more targets than it has bytes. */
    SP_PTX_SPARE_TARGETS = 1 << 20,
    /* A longer chain of inlined calls is not refused: it loses calls at its inner end. */
    SP_PTX_MAX_INLINING = 256,
};

#endif
