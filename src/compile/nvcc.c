/* No flag makes a compiler pass over a header that lies beside the file that includes it. So to
 * replace one, we build in a mirror: a tree in the temporary folder that has a link for each file
 * of the build, at its whole path, and the new text in place of one. /src/k.cu is then compiled as
 * /tmp/smemplan-x/mirror/src/k.cu, and that prefix is taken out of all that nvcc writes. */
#include "compile/nvcc.h"

#include "base/path.h"
#include "compile/workshop.h"
#include "input/source.h"
#include "process/nameless.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_OUTPUT_MIB = 1024, MAX_COMPLAINT_LINES = 40 };

typedef struct {
    sp_arena *arena, *scratch; /* the workshop lasts as long as `scratch` */
    sp_findings *findings;
    sp_cuda_build *build;
    sp_workshop *shop;
    const char *mirror; /* "" if nothing is replaced */
    sp_strings command;
} nvcc_run;

static bool can_run(const char *path)
{
    return path && sp_is_regular_file(path) && !access(path, X_OK);
}

static const char *in_path(sp_arena *arena, const char *program)
{
    for (const char *list = getenv("PATH"); list && *list; list += *list == ':') {
        int length = (int)strcspn(list, ":");
        const char *path = sp_format(arena, "%.*s/%s", length, list, program);
        if (length && can_run(path))
            return path;
        list += length;
    }
    return NULL;
}

/* NULL after an error. */
static const char *find_nvcc(const nvcc_run *run)
{
    sp_arena *arena = run->scratch;
    const char *chosen = getenv("SMEMPLAN_NVCC"), *home = getenv("CUDA_HOME");
    if (chosen && *chosen) {
        const char *path = strchr(chosen, '/') ? chosen : in_path(arena, chosen);
        if (can_run(path))
            return sp_absolute_path(arena, NULL, path);
        sp_report(run->findings, SP_ERROR, SP_NOWHERE,
                  "SMEMPLAN_NVCC is '%s', which is no program to compile '%s' with", chosen,
                  run->build->path);
        return NULL;
    }
    const char *const places[] = {run->build->flags.nvcc, in_path(arena, "nvcc"),
                                  home ? sp_format(arena, "%s/bin/nvcc", home) : NULL,
                                  "/usr/local/cuda/bin/nvcc"};
    for (int i = 0; i < SP_COUNT(places); i++)
        if (can_run(places[i]))
            return sp_absolute_path(arena, NULL, places[i]);
    sp_report(run->findings, SP_ERROR, SP_NOWHERE,
              "'%s' must be compiled, and nvcc was not found; put it on PATH or set CUDA_HOME (it "
              "needs no GPU), or give a .ptx file",
              run->build->path);
    return NULL;
}

static void add(nvcc_run *run, const char *word)
{
    *SP_PUSH(run->scratch, run->command.items, run->command.count) = word;
}

static const char *mirrored(const nvcc_run *run, const char *path)
{
    return sp_format(run->scratch, "%s%s", run->mirror, sp_absolute_path(run->scratch, NULL, path));
}

/* The real folder comes second, for a file that the list of the build's files lacks. */
static void add_folders(nvcc_run *run, const char *flag, sp_strings folders)
{
    for (int i = 0; i < folders.count; i++) {
        add(run, flag);
        add(run, mirrored(run, folders.items[i]));
        if (*run->mirror) {
            add(run, flag);
            add(run, folders.items[i]);
        }
    }
}

/* A path with ".." needs the folders that it passes through, and must not climb out. */
static bool stays_inside(const char *path)
{
    int depth = 0;
    for (const char *at = path; *(at += strspn(at, "/")) && depth >= 0; at += strcspn(at, "/"))
        depth += !strncmp(at, "../", 3) ? -1 : strncmp(at, "./", 2) != 0;
    return depth >= 0;
}

static bool put_in_mirror(const nvcc_run *run, const char *path)
{
    const sp_cuda_build *build = run->build;
    const char *real = sp_real_path(run->scratch, path);
    if (!stays_inside(path))
        return true;
    for (const sp_source *text = build->replaced; text < build->replaced + build->replaced_count;
         text++) {
        const char *other = sp_real_path(run->scratch, text->name);
        if (real && other ? !strcmp(real, other)
                          : !strcmp(path, sp_absolute_path(run->scratch, NULL, text->name)))
            return sp_workshop_write(run->shop, mirrored(run, path), text->text, text->length);
    }
    return !real || sp_workshop_link(run->shop, mirrored(run, path), real);
}

static bool make_mirror(nvcc_run *run)
{
    run->mirror = sp_format(run->scratch, "%s/mirror", sp_workshop_folder(run->shop));
    bool made = put_in_mirror(run, sp_absolute_path(run->scratch, NULL, run->build->path));
    for (int i = 0; made && i < run->build->files.count; i++)
        made = put_in_mirror(run, run->build->files.items[i]);
    return made;
}

static sp_text without_mirror(const nvcc_run *run, sp_arena *arena, const char *text)
{
    sp_text plain = {.arena = arena};
    for (const char *found; *run->mirror && (found = strstr(text, run->mirror));) {
        sp_text_add(&plain, text, (size_t)(found - text));
        text = found + strlen(run->mirror);
    }
    sp_text_put(&plain, text);
    return plain;
}

static bool prepare(nvcc_run *run)
{
    const sp_cuda_build *build = run->build;
    const char *nvcc = find_nvcc(run);
    if (!nvcc || !(run->shop = sp_open_workshop(run->scratch, run->findings)) ||
        (build->replaced_count && !make_mirror(run)))
        return false;
    add(run, nvcc);
    for (int i = 0; i < build->flags.kept.count; i++)
        add(run, build->flags.kept.items[i]);
    add_folders(run, "-I", build->flags.include_folders);
    add_folders(run, "-isystem", build->flags.system_folders);
    if (*run->mirror) {
        add(run, "-I");
        add(run, sp_folder_of(run->scratch, sp_absolute_path(run->scratch, NULL, build->path)));
    }
    /* With -arch=compute_90a, nvcc would build for compute_90 too, which has no wgmma. */
    const char *arch =
        sp_format(run->scratch, "compute_%d%.1s", build->arch.arch, &build->arch.suffix);
    add(run, sp_format(run->scratch, "-gencode=arch=%s,code=%s", arch, arch));
    add(run, "-w");
    add(run, "-x=cu");
    add(run, mirrored(run, build->path));
    return true;
}

static void complain(const nvcc_run *run, const sp_text *printed)
{
    const sp_cuda_build *build = run->build;
    sp_text plain = without_mirror(run, run->scratch, sp_text_string(printed));
    int lines = 0;
    for (const char *line = sp_text_string(&plain); *line; line += *line == '\n') {
        char *own = sp_substring(run->scratch, line, strcspn(line, "\n"));
        line += strlen(own);
        for (char *space = own; (space = strpbrk(space, "\t\r"));)
            *space = ' ';
        if (*own && lines++ < MAX_COMPLAINT_LINES)
            sp_text_printf(build->complaints, "nvcc: %s\n", sp_printable(run->scratch, own));
    }
    if (lines > MAX_COMPLAINT_LINES)
        sp_text_printf(build->complaints, "nvcc: and %s\n",
                       sp_counted(run->scratch, lines - MAX_COMPLAINT_LINES, "more line"));
    sp_report(run->findings, SP_ERROR, SP_NOWHERE,
              "nvcc could not compile '%s' for %s; give it the build's flags with --nvcc-flags or "
              "-p, and another architecture with -t",
              build->path, sp_arch_text(run->scratch, build->arch));
}

/* The rule for make that nvcc writes has a line for each file, between spaces and a backslash. */
static bool read_file_list(const nvcc_run *run, const char *path)
{
    const sp_source *rule =
        sp_source_load(run->scratch, run->findings, SP_NOWHERE, path, SP_MAX_FILE_MIB);
    if (!rule)
        return false;
    sp_strings *files = &run->build->files;
    *files = (sp_strings){0};
    sp_text plain = without_mirror(run, run->scratch, rule->text);
    const char *colon = strstr(sp_text_string(&plain), " : ");
    for (const char *at = colon ? colon + 2 : ""; *(at += strspn(at, " \t\r\n\\"));) {
        sp_text name = {.arena = run->arena};
        for (; *at && *at != '\n' && strncmp(at, " \\\n", 3) != 0; at++)
            if (at[0] != '\\' || at[1] != ' ')
                sp_text_add(&name, at, 1);
        *SP_PUSH(run->arena, files->items, files->count) =
            sp_absolute_path(run->arena, run->build->flags.folder, name.data);
    }
    return true;
}

/* Runs nvcc with these last words, and gives the path of what it wrote. NULL after an error. */
static const char *run_nvcc(nvcc_run *run, const char *const *words)
{
    const sp_cuda_build *build = run->build;
    const char *out = sp_format(run->scratch, "%s/output", sp_workshop_folder(run->shop));
    for (; *words; words++)
        add(run, *words);
    add(run, "-o");
    add(run, out);
    sp_text printed = {.arena = run->scratch};
    int64_t errors = run->findings->errors;
    if (sp_workshop_run(run->shop, build->flags.folder ? build->flags.folder : ".", run->command,
                        &printed, build->waiting, build->data))
        return out;
    if (run->findings->errors == errors)
        complain(run, &printed);
    return NULL;
}

static const sp_source *text_from_nvcc(nvcc_run *run, const char *const *words)
{
    const char *path = run_nvcc(run, words);
    return path ? sp_source_load(run->scratch, run->findings, SP_NOWHERE, path, MAX_OUTPUT_MIB)
                : NULL;
}

bool sp_preprocess(sp_arena *arena, sp_findings *findings, sp_cuda_build *build,
                   sp_source_outline *outline)
{
    nvcc_run run = {arena, sp_arena_child(arena), findings, build, .mirror = ""};
    const char *const words[] = {"-E", "-Xcompiler", "-dD", NULL};
    const sp_source *made = prepare(&run) ? text_from_nvcc(&run, words) : NULL;
    if (made) {
        sp_text plain = without_mirror(&run, run.scratch, made->text);
        *outline = sp_outline_source(arena, sp_text_string(&plain), build->flags.folder);
        build->files = outline->files;
    }
    sp_arena_free(run.scratch);
    return made != NULL;
}

static const sp_source *compile_to_ptx(nvcc_run *run)
{
    const char *list = sp_format(run->scratch, "%s/files.d", sp_workshop_folder(run->shop));
    const char *const words[] = {"-ptx", "-lineinfo", "-MD", "-MF", list, NULL};
    const sp_source *made = text_from_nvcc(run, words);
    if (!made || !read_file_list(run, list))
        return NULL;
    sp_text ptx = without_mirror(run, run->arena, made->text);
    sp_source source = {run->build->path, sp_text_string(&ptx), ptx.length};
    return sp_copy(run->arena, &source, 1, sizeof source);
}

const sp_source *sp_compile_to_ptx(sp_arena *arena, sp_findings *findings, sp_cuda_build *build)
{
    nvcc_run run = {arena, sp_arena_child(arena), findings, build, .mirror = ""};
    const sp_source *ptx = prepare(&run) ? compile_to_ptx(&run) : NULL;
    sp_arena_free(run.scratch);
    return ptx;
}

static bool calls_the_driver(const sp_cuda_build *build)
{
    for (int i = 0; i < build->files.count; i++)
        if (sp_has_ending(build->files.items[i], "/cuda.h"))
            return true;
    return false;
}

bool sp_compile_to_program(sp_arena *arena, sp_findings *findings, sp_cuda_build *build,
                           sp_built_program *program)
{
    nvcc_run run = {arena, sp_arena_child(arena), findings, build, .mirror = ""};
    const char *const words[] = {"-lineinfo", "-cudart=shared", "--no-compress",
                                 calls_the_driver(build) ? "-lcuda" : NULL, NULL};
    const bool is_prepared = prepare(&run);
    const char *path = is_prepared ? run_nvcc(&run, words) : NULL;
    const int file = path ? sp_nameless_copy(arena, findings, path) : -1;
    if (is_prepared && !path)
        sp_report(findings, SP_NOTE, SP_NOWHERE,
                  "it has a main(), so it is linked by itself; build a program of several files "
                  "with -cudart shared and "
                  "give it after --, or give --threads to run a kernel alone");
    *program =
        (sp_built_program){sp_path_of_open_file(arena, file), sp_format(arena, "%s", run.mirror)};
    sp_arena_free(run.scratch);
    return file >= 0;
}
