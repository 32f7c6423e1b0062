/* Compiles a .cu file to PTX with source lines. */
#ifndef SP_COMPILE_NVCC_H
#define SP_COMPILE_NVCC_H

#include "compile/flags.h"
#include "compile/preprocessed.h"

typedef struct {
    const char *path; /* of the source, as the user gave it */
    sp_nvcc_flags flags;
    sp_arch_name arch;
    sp_text *complaints; /* gets what nvcc printed, if it fails, fit for a terminal */
    /* May be NULL. It is called ten times a second while nvcc runs. */
    void (*waiting)(void *data);
    void *data;

    /* The source and every header that it includes, from the root. Both calls below set it. */
    sp_strings files;
    /* Texts that the compiler is to see in place of the files of their names, wherever those lie.
     * For any but the source, `files` must have been listed. */
    sp_source *replaced;
    int replaced_count;
} sp_cuda_build;

/* Runs the preprocessor alone. False after an error. */
bool sp_preprocess(sp_arena *arena, sp_findings *findings, sp_cuda_build *build,
                   sp_source_outline *outline);
/* NULL after an error. */
const sp_source *sp_compile_to_ptx(sp_arena *arena, sp_findings *findings, sp_cuda_build *build);

/* A program that links the CUDA runtime as a shared library. */
typedef struct {
    const char *executable; /* a nameless file, which lasts as long as the arena */
    const char *root;       /* before each path in its PTX; may be empty */
} sp_built_program;

/* The build's files must have been listed. False after an error. */
bool sp_compile_to_program(sp_arena *arena, sp_findings *findings, sp_cuda_build *build,
                           sp_built_program *program);

#endif
