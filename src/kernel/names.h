/* Kernels' names: demangling them, and matching them to what a user typed. */
#ifndef SP_KERNEL_NAMES_H
#define SP_KERNEL_NAMES_H

#include "kernel/kernel.h"

/* A longer symbol is left mangled. So is one whose name would be longer, or costly to work out. */
enum { SP_MAX_SYMBOL_BYTES = 8192, SP_MAX_NAME_BYTES = 65536 };

/* "n::k<1000>" of "_ZN1n1kILi1000EEEvPf". Anything that is not mangled is given back itself. */
const char *sp_demangle(sp_arena *arena, const char *symbol);
/* The same with the types of its parameters, which tell overloads apart. */
const char *sp_demangle_signature(sp_arena *arena, const char *symbol);
/* The end of a name, without its namespaces: "k<n::t>" of "a::b::k<n::t>". */
const char *sp_unqualified(const char *name);

/* A copy without what never counts in a match: spaces and anonymous namespaces. */
char *sp_significant_name(sp_arena *arena, const char *name);

/* A template's name can run to pages. One that is cut ends in a hash of the kernel's symbol, so
 * that two stay apart. */
enum { SP_USUAL_NAME_BYTES = 200 };
const char *sp_short_kernel_name(sp_arena *arena, const sp_kernel *kernel, size_t most_bytes);
/* A variable's name in the source: "tile" of a kernel's "_ZZ1kILi8EEvPfE4tile". That of a generated
 * header's arena is "arena". */
const char *sp_variable_in_source(sp_arena *arena, const char *symbol);

/* How well `wanted` names a kernel; the better match is the greater. */
typedef enum {
    SP_NO_MATCH,
    SP_MATCHES_GLOB,     /* "*gemm*" or "k<?>", against either name */
    SP_MATCHES_TEMPLATE, /* "k" or "n::k" of n::k<double> */
    SP_MATCHES_NAME,     /* "k<double>" or "n::k<double>" */
    SP_MATCHES_SYMBOL,
} sp_name_match;

/* Outer namespaces may be left out, unless `wanted` starts with "::". Anonymous namespaces and
 * spaces never count. NULL matches every kernel, as "*" does. */
sp_name_match sp_match_kernel(const sp_kernel *kernel, const char *wanted);

#endif
