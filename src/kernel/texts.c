#include "kernel/texts.h"

#include "base/arith.h"
#include "input/saved_scan.h"
#include "kernel/limits.h"
#include "kernel/log.h"

int sp_text_limit(const sp_read_options *options, const uint8_t *start, size_t length)
{
    bool may_be_json = memchr(start, '{', length < 8 ? length : 8) != NULL;
    return options->takes_saved_scans && may_be_json ? SP_MAX_SAVED_SCAN_MIB : SP_MAX_LOG_MIB;
}

/* Kernels and findings point into their source. */
static const sp_source *lasting_copy(sp_arena *arena, const sp_source *source)
{
    sp_source *copy = SP_NEW(arena, sp_source, 1);
    *copy = (sp_source){sp_format(arena, "%s", source->name),
                        sp_substring(arena, source->text, source->length), source->length};
    return copy;
}

/* Prose and source code quote a compiler's phrases too. So what the user did not name counts as a
 * log only if it has a kernel. */
static bool has_kernels(sp_arena *scratch, const sp_source *source)
{
    sp_findings trial = {.arena = scratch, .muted = true};
    sp_kernel_list kernels = {0};
    sp_read_compiler_log(scratch, &trial, source, &kernels);
    return kernels.count > 0;
}

static void read_log(sp_kernel_reader *reader, const char *path, const sp_source *source)
{
    sp_kernel_list kernels = {0};
    sp_batch_flush(reader->batch);
    sp_read_compiler_log(reader->arena, reader->findings, lasting_copy(reader->arena, source),
                         &kernels);
    for (int i = 0; i < kernels.count; i++) {
        kernels.items[i].path = path;
        kernels.items[i].library = kernels.items[i].file;
        sp_batch_keep(reader->batch, &kernels.items[i]);
    }
}

static const sp_layout_record *record_of(sp_arena *arena, const sp_saved_kernel *saved)
{
    const sp_layout_record record = {.layout = saved->layout,
                                     .block = {-1, -1, -1},
                                     .threads = saved->layout_threads,
                                     .cluster = {-1, -1, -1},
                                     .cluster_size = saved->layout_cluster_size,
                                     .launch_bytes = saved->layout_bytes};
    return sp_copy_layout_record(arena, saved->layout ? &record : NULL);
}

static sp_kernel kernel_of(sp_arena *arena, const sp_saved_kernel *saved)
{
    sp_kernel_origin origin = saved->is_triton     ? SP_FROM_TRITON
                              : saved->is_ptx      ? SP_FROM_PTX
                              : saved->is_from_log ? SP_FROM_LOG
                                                   : SP_FROM_CUBIN;
    sp_kernel kernel = sp_new_kernel(saved->mangled, origin, saved->arch);
    kernel.name = saved->name;
    kernel.file = kernel.path = saved->file;
    kernel.library = saved->library;
    kernel.body = saved->is_stub ? SP_BODY_STUB : SP_BODY_UNKNOWN;
    kernel.provisional = saved->provisional;
    kernel.registers = saved->registers;
    kernel.barriers = saved->barriers;
    kernel.static_bytes = saved->static_bytes;
    kernel.stack_bytes = saved->stack_bytes;
    kernel.max_threads = saved->max_threads;
    kernel.required_threads = saved->required_threads;
    kernel.cluster_size = saved->cluster_size;
    kernel.tensor_columns = saved->tensor_columns;
    kernel.record = record_of(arena, saved);
    kernel.given_threads = saved->given_threads;
    *(saved->dynamic_given ? &kernel.given_dynamic_bytes : &kernel.dynamic_bytes) =
        saved->dynamic_bytes;
    return kernel;
}

static void read_saved_scan(sp_kernel_reader *reader, sp_arena *scratch, const sp_source *source)
{
    sp_saved_scan saved;
    sp_batch_flush(reader->batch);
    if (!sp_read_saved_scan(reader->arena, scratch, reader->findings,
                            lasting_copy(reader->arena, source), &saved))
        return;
    for (int i = 0; i < saved.kernel_count; i++) {
        sp_kernel kernel = kernel_of(reader->arena, &saved.kernels[i]);
        sp_batch_keep(reader->batch, &kernel);
    }
    sp_read_remarks *remarks = reader->options->remarks;
    if (!remarks)
        return;
    remarks->saved_targets = saved.targets;
    remarks->saved_kernel = saved.kernel;
    for (const sp_saved_code *code = saved.code; code && code < saved.code + saved.code_count;
         code++)
        *SP_PUSH(reader->arena, remarks->nameless, remarks->nameless_count) =
            (sp_nameless_code){.library = code->library,
                               .path = code->library,
                               .kind = {.arch = code->arch, .form = code->form}};
}

bool sp_hides_log(sp_arena *arena, sp_bytes bytes)
{
    enum { STEP = 1 << 20, OVERLAP = 1 << 16 };
    sp_arena *scratch = sp_arena_child(arena);
    char *text = SP_NEW(scratch, char, STEP + OVERLAP + 1);
    bool found = false;
    for (uint64_t at = 0; !found && at < bytes.size; at += STEP) {
        size_t size = (size_t)sp_min((int64_t)(bytes.size - at), STEP + OVERLAP), length = 0;
        if (sp_bytes_read(bytes, at, size, text))
            break;
        for (size_t i = 0; i < size; i++) {
            text[length] = text[i];
            length += text[i] != '\0';
        }
        text[length] = '\0';
        sp_arena *trial = sp_arena_child(scratch);
        found = sp_is_compiler_log(text) && has_kernels(trial, &(sp_source){"", text, length});
        sp_arena_free(trial);
    }
    sp_arena_free(scratch);
    return found;
}

bool sp_read_text(sp_kernel_reader *reader, sp_arena *scratch, const char *path,
                  const sp_source *source, bool is_named)
{
    bool is_object = source->text[strspn(source->text, " \t\r\n")] == '{';
    if (is_object && sp_triton_take_metadata(reader->triton, reader->findings, path, source))
        return true;
    if (is_object && is_named && reader->options->takes_saved_scans)
        read_saved_scan(reader, scratch, source);
    else if (sp_is_compiler_log(source->text) && (is_named || has_kernels(scratch, source)))
        read_log(reader, path, source);
    else
        return false;
    return true;
}
