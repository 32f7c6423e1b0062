#include "compile/flags.h"

#include "base/path.h"
#include "input/shell_words.h"
#include "input/source.h"

#include <string.h>

enum { MAX_FLAG_FILES = 64 };

typedef enum {
    DROP,
    KEEP,          /* from nvcc */
    KEEP_FROM_ANY, /* from any compiler */
    INCLUDE_FOLDER,
    SYSTEM_FOLDER,
    INCLUDED_FILE,
    ARCH,
    RELOCATABLE,
    FLAG_FILE
} treatment;

/* A flag that is not here is kept, and so is any word after it that names no source file. -G is
 * dropped because nvcc then ignores -lineinfo. */
static const struct {
    const char *spellings; /* each between spaces */
    bool takes_value;
    treatment treat;
} known_flags[] = {
    {" -I --include-path ", true, INCLUDE_FOLDER},
    {" -isystem --system-include ", true, SYSTEM_FOLDER},
    {" -include --pre-include ", true, INCLUDED_FILE},
    {" -D --define-macro -U --undefine-macro -std --std ", true, KEEP_FROM_ANY},
    {" -arch --gpu-architecture -gencode --generate-code --cuda-gpu-arch --offload-arch ", true,
     ARCH},
    {" -optf --options-file ", true, FLAG_FILE},
    {" -dc --device-c ", false, RELOCATABLE},
    {" -Xcompiler --compiler-options -Xcudafe -Xcicc -ccbin --compiler-bindir ", true, KEEP},
    {" -o --output-file -odir --output-directory -x --x -code --gpu-code -MF --dependency-output "
     "-MT --dependency-target-name -MQ -keep-dir --keep-dir -time --time -fdevice-time-trace "
     "--fdevice-time-trace -Xptxas --ptxas-options -Xfatbin --fatbin-options -Xlinker "
     "--linker-options -Xnvlink --nvlink-options -Werror --Werror ",
     true, DROP},
    {" -c --compile -dw --device-w -ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -E "
     "--preprocess -lib --lib -shared --shared -run --run -M --generate-dependencies -MM "
     "--generate-nonsystem-dependencies -MD --generate-dependencies-with-compile -MMD "
     "--generate-nonsystem-dependencies-with-compile -MP --generate-dependency-targets -keep "
     "--keep -save-temps --save-temps -objtemp --objdir-as-tempdir -dlto --dlink-time-opt -lto "
     "--lto -G --device-debug -lineinfo --generate-line-info -v --verbose -dryrun --dryrun ",
     false, DROP},
};

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    sp_nvcc_flags *flags;
    const char *folder; /* where relative paths start; NULL for the working folder */
    bool is_nvcc;
    int files_read;
} sorter;

static bool sort_words(sorter *s, sp_strings words);

static void add(sp_arena *arena, sp_strings *list, const char *word)
{
    *SP_PUSH(arena, list->items, list->count) = word;
}

/* A row of the table, or -1. *value is set if the word holds that too, as in -DN=1 or -std=c++17.
 */
static int look_up(sp_arena *arena, const char *word, const char **name, const char **value)
{
    size_t length = word[1] && strchr("DIU", word[1]) ? 2 : strcspn(word, "=");
    if (!strncmp(word, "-isystem/", strlen("-isystem/")))
        length = strlen("-isystem");
    *name = sp_substring(arena, word, length);
    *value = word[length] ? word + length + (word[length] == '=') : NULL;
    for (int i = 0; i < SP_COUNT(known_flags); i++)
        if (strstr(known_flags[i].spellings, sp_format(arena, " %s ", *name)))
            return i;
    return -1;
}

/* "sm_80", or "arch=compute_80,code=sm_80". Words such as "native" name none. */
static void add_arch(sorter *s, const char *value)
{
    const char *key = strstr(value, "arch="), *start = key ? key + strlen("arch=") : value;
    sp_arch_name arch;
    if (sp_parse_arch(sp_substring(s->arena, start, strcspn(start, ",")), &arch))
        *SP_PUSH(s->arena, s->flags->archs, s->flags->arch_count) = arch;
}

static bool read_flag_file(sorter *s, const char *path)
{
    if (++s->files_read > MAX_FLAG_FILES)
        return sp_error(s->findings, SP_NOWHERE,
                        "the flags name more than the limit of %d files of flags, such as '%s'",
                        MAX_FLAG_FILES, path);
    const sp_source *file =
        sp_source_load(s->arena, s->findings, SP_NOWHERE, path, SP_MAX_FILE_MIB);
    sp_strings words = {0};
    if (file && !sp_split_words(s->arena, file->text, &words))
        return sp_error(s->findings, SP_NOWHERE, "a quote in '%s' is not closed", path);
    return file && sort_words(s, words);
}

/* nvcc takes several paths with commas between them. */
static bool take_paths(sorter *s, treatment treat, const char *list)
{
    do {
        const char *given = sp_substring(s->arena, list, strcspn(list, ","));
        const char *path = sp_absolute_path(s->arena, s->folder, given);
        list += strlen(given);
        if (treat == FLAG_FILE && !read_flag_file(s, path))
            return false;
        if (treat == INCLUDE_FOLDER)
            add(s->arena, &s->flags->include_folders, path);
        if (treat == SYSTEM_FOLDER)
            add(s->arena, &s->flags->system_folders, path);
        if (treat == INCLUDED_FILE) {
            add(s->arena, &s->flags->kept, "-include");
            add(s->arena, &s->flags->kept, sp_is_regular_file(path) ? path : given);
        }
    } while (*list++);
    return true;
}

static bool take(sorter *s, treatment treat, const char *name, const char *value)
{
    if (treat == ARCH) {
        add_arch(s, value);
    } else if (treat == RELOCATABLE) {
        add(s->arena, &s->flags->kept, "-rdc=true");
    } else if (treat == KEEP_FROM_ANY || (treat == KEEP && s->is_nvcc)) {
        add(s->arena, &s->flags->kept, name);
        bool is_gnu = strstr(name, "std") && !strncmp(value, "gnu++", strlen("gnu++"));
        add(s->arena, &s->flags->kept,
            is_gnu ? sp_format(s->arena, "c%s", value + strlen("gnu")) : value);
    } else if (treat != DROP && treat != KEEP) {
        return take_paths(s, treat, value);
    }
    return true;
}

static bool sort_words(sorter *s, sp_strings words)
{
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i], *name, *value = NULL;
        int row = *word == '-' ? look_up(s->arena, word, &name, &value) : -1;
        if (*word == '@' && !take_paths(s, FLAG_FILE, word + 1))
            return false;
        if (row < 0) {
            bool is_source =
                *word != '-' && sp_is_regular_file(sp_absolute_path(s->arena, s->folder, word));
            if (s->is_nvcc && *word && *word != '@' && !is_source)
                add(s->arena, &s->flags->kept, word);
            continue;
        }
        /* Only nvcc's -Werror has a value. */
        bool takes_value =
            known_flags[row].takes_value && (s->is_nvcc || strcmp(name, "-Werror") != 0);
        if (takes_value && !value && i + 1 == words.count)
            return sp_error(s->findings, SP_NOWHERE, "the compiler's flag %s needs a value", name);
        if (takes_value && !value)
            value = words.items[++i];
        if (!take(s, known_flags[row].treat, name, value ? value : ""))
            return false;
    }
    return true;
}

bool sp_add_build_flags(sp_arena *arena, sp_findings *findings, sp_compile_command command,
                        sp_nvcc_flags *flags)
{
    sorter s = {arena, findings, flags, command.folder, false, 0};
    int first = 0; /* A launcher such as ccache may come before the compiler. */
    for (; first < command.words.count && *command.words.items[first] != '-' && !s.is_nvcc; first++)
        s.is_nvcc = !strcmp(sp_last_part(command.words.items[first]), "nvcc");
    if (s.is_nvcc && strchr(command.words.items[first - 1], '/'))
        flags->nvcc = sp_absolute_path(arena, command.folder, command.words.items[first - 1]);
    flags->folder = sp_real_path(arena, command.folder);
    return sort_words(&s, (sp_strings){command.words.items + first, command.words.count - first});
}

bool sp_add_typed_flags(sp_arena *arena, sp_findings *findings, const char *line,
                        sp_nvcc_flags *flags)
{
    sp_strings words = {0};
    if (!sp_split_words(arena, line, &words))
        return sp_error(findings, SP_NOWHERE, "a quote in --nvcc-flags is not closed: %s", line);
    return sort_words(&(sorter){arena, findings, flags, NULL, true, 0}, words);
}

sp_arch_name sp_arch_to_build(const sp_nvcc_flags *flags, const sp_target *target)
{
    sp_arch_name best = {target->arch, target->suffix};
    if (!best.suffix && best.arch >= SP_FIRST_A_ARCH)
        best.suffix = 'a'; /* It takes all that the plain architecture does. */
    for (int i = 0, best_rank = 0; i < flags->arch_count; i++) {
        int rank = sp_code_rank(flags->archs[i], SP_PTX, target->arch);
        if (rank > best_rank) {
            best_rank = rank;
            best = flags->archs[i];
        }
    }
    return best;
}
