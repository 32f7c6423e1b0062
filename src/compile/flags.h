/* The flags of a real build, sorted into those that decide what a kernel does, which are kept, and
 * those that say what to make of it and where to put that, which are not. */
#ifndef SP_COMPILE_FLAGS_H
#define SP_COMPILE_FLAGS_H

#include "input/compile_commands.h"
#include "target/target.h"

/* Start with {0}. */
typedef struct {
    const char *nvcc;   /* the one that the build uses; NULL if it does not say */
    const char *folder; /* where the build runs it; NULL for the working folder */
    sp_strings kept;
    sp_strings include_folders, system_folders; /* of -I and -isystem, from the root */
    sp_arch_name *archs;                        /* of -arch and -gencode, in order */
    int arch_count;
} sp_nvcc_flags;

/* Both are false after an error. Of a compiler that is not nvcc, only the macros, the folders and
 * the language's standard are taken. */
bool sp_add_build_flags(sp_arena *arena, sp_findings *findings, sp_compile_command command,
                        sp_nvcc_flags *flags);
/* `line` is the value of --nvcc-flags. */
bool sp_add_typed_flags(sp_arena *arena, sp_findings *findings, const char *line,
                        sp_nvcc_flags *flags);
/* What to compile for: the one of the flags' architectures that the target would run, or else the
 * target's own. */
sp_arch_name sp_arch_to_build(const sp_nvcc_flags *flags, const sp_target *target);

#endif
