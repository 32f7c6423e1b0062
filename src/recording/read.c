/* Reads a recording in the form that format.h gives, and checks all of it. */
#include "base/arith.h"
#include "base/files.h"
#include "recording/format.h"
#include "recording/recording.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* After the first fault every number reads as its lowest value, so that loops end by themselves. */
typedef struct {
    sp_arena *arena;
    sp_byte_cursor cursor;
    int version;
    const char *fault; /* names what is wrong */
} parser;

static int64_t take(parser *in, const char *what, int64_t low, int64_t high)
{
    uint64_t value = sp_take_number(&in->cursor);
    if (!in->fault && (in->cursor.failed || value < (uint64_t)low || value > (uint64_t)high))
        in->fault = what;
    return in->fault ? low : (int64_t)value;
}

static int64_t bytes_left(const parser *in)
{
    return in->cursor.end - in->cursor.at;
}

/* Of items that take at least `item_bytes` each, so a short file cannot ask for much memory. */
static int take_count(parser *in, const char *what, int item_bytes)
{
    return (int)take(in, what, 0, sp_min(bytes_left(in) / item_bytes, INT_MAX));
}

static const unsigned char *take_bytes(parser *in, const char *what, int64_t size)
{
    if (!in->fault && size > bytes_left(in))
        in->fault = what;
    if (in->fault)
        return NULL;
    in->cursor.at += size;
    return in->cursor.at - size;
}

static const char *take_characters(parser *in, const char *what, int64_t length)
{
    const char *text = (const char *)take_bytes(in, what, length);
    if (text && memchr(text, 0, (size_t)length))
        in->fault = what;
    return text ? sp_substring(in->arena, text, (size_t)length) : "";
}

static const char *take_text(parser *in, const char *what)
{
    return take_characters(in, what, take(in, what, 0, INT_MAX));
}

static const char *take_site_text(parser *in, const char *previous)
{
    const char *what = "an instruction's place";
    int64_t length = take(in, what, 0, INT_MAX);
    if (length < 2)
        return length ? previous : NULL;
    return take_characters(in, what, length - 2);
}

static void take_sites(parser *in, sp_recorded_launch *launch)
{
    launch->site_count = take_count(in, "the number of instructions", 4);
    launch->sites = SP_NEW(in->arena, sp_site, launch->site_count);
    sp_site site = {0};
    const char *library = NULL;
    for (int i = 0; i < launch->site_count; i++) {
        site.function = take_site_text(in, site.function);
        site.offset = (uint32_t)take(in, "an instruction's offset", 0, UINT32_MAX);
        site.file = take_site_text(in, site.file);
        site.line = (int)take(in, "an instruction's line", 0, INT_MAX);
        if (in->version > 1) {
            site.operation = take_site_text(in, site.operation);
            site.inlined_count = take_count(in, "an instruction's place", 2);
            site.inlined = SP_NEW(in->arena, sp_source_line, site.inlined_count);
        }
        for (int k = 0; k < site.inlined_count; k++) {
            library = take_site_text(in, library);
            site.inlined[k].file = library ? library : "";
            site.inlined[k].line = (int)take(in, "an instruction's line", 0, INT_MAX);
        }
        launch->sites[i] = site;
    }
}

static void take_unseen(parser *in, sp_recorded_launch *launch)
{
    const char *what = "the list of what was not seen";
    launch->unseen_count = take_count(in, what, 4);
    launch->unseen = SP_NEW(in->arena, sp_unseen, launch->unseen_count);
    for (int i = 0; i < launch->unseen_count; i++) {
        sp_unseen *unseen = &launch->unseen[i];
        unseen->kind = (sp_unseen_kind)take(in, what, 0, SP_UNSEEN_KIND_COUNT - 1);
        unseen->site = (int)take(in, what, 0, launch->site_count) - 1;
        unseen->barrier = (int)take(in, what, 0, SP_NAMED_BARRIERS) - 1;
        unseen->reason = take_text(in, what);
    }
}

static void take_clusters(parser *in, sp_recorded_launch *launch)
{
    int64_t blocks = launch->grid[0] * launch->grid[1] * launch->grid[2];
    launch->cluster_count = take_count(in, "the number of clusters", 4);
    launch->clusters = SP_NEW(in->arena, sp_cluster_log, launch->cluster_count);
    for (int i = 0; i < launch->cluster_count && !in->fault; i++) {
        sp_cluster_log *log = &launch->clusters[i];
        log->first_block = take(in, "a block's index", 0, blocks - 1);
        log->cut = take(in, "the mark of a full log", 0, 1);
        log->event_count = take(in, "the number of events", 0, INT64_MAX);
        int64_t size = take(in, "a log's size", 0, INT64_MAX);
        log->data = take_bytes(in, "a log's size", size);
        log->size = (size_t)size;
        if (log->data)
            in->fault = sp_check_log(in->arena, launch, log);
    }
}

static void take_arrays(parser *in, sp_recorded_launch *launch)
{
    const char *what = "the list of arrays";
    launch->array_count = take_count(in, what, 4);
    launch->arrays = SP_NEW(in->arena, sp_array, launch->array_count);
    for (int i = 0; i < launch->array_count; i++) {
        sp_array *array = &launch->arrays[i];
        array->name = take_text(in, what);
        array->start = take(in, what, 0, SP_MAX_WINDOW);
        array->bytes = take(in, what, 0, SP_MAX_WINDOW);
        array->align = take(in, what, 0, SP_MAX_WINDOW);
    }
}

static int take_site(parser *in, const char *what, const sp_recorded_launch *launch)
{
    if (!launch->site_count && !in->fault)
        in->fault = what;
    return (int)take(in, what, 0, launch->site_count - 1);
}

static sp_code take_code(parser *in, const char *what)
{
    const char *name = take_text(in, what);
    for (int code = 0; code < SP_CODE_COUNT; code++) {
        if (!strcmp(name, sp_code_name((sp_code)code)))
            return (sp_code)code;
    }
    in->fault = in->fault ? in->fault : what;
    return SP_BAD_INPUT;
}

static void take_faults(parser *in, sp_recorded_launch *launch)
{
    const char *what = "the list of faults";
    for (int left = take_count(in, what, 8); left && !in->fault; left--) {
        sp_fault *fault = SP_PUSH(in->arena, launch->faults, launch->fault_count);
        fault->code = take_code(in, what);
        fault->severity = (sp_severity)take(in, what, 0, SP_NOTE);
        fault->undecided = take(in, what, 0, 1);
        fault->message = take_text(in, what);
        fault->cure = take_text(in, what);
        for (int names = take_count(in, what, 1); names; names--)
            *SP_PUSH(in->arena, fault->buffers.items, fault->buffers.count) = take_text(in, what);
        fault->access_count = (int)take(in, what, 0, SP_MAX_SHOWN_ACCESSES);
        for (int i = 0; i < fault->access_count; i++) {
            sp_fault_access *access = &fault->accesses[i];
            access->operation = take_text(in, what);
            access->writes = take(in, what, 0, 1);
            access->site = take_site(in, what, launch);
            access->rank = (int)take(in, what, 0, launch->cluster_blocks - 1);
            access->thread = (int)take(in, what, 0, launch->threads - 1);
        }
    }
}

static void take_simulated(parser *in, sp_recorded_launch *launch)
{
    const char *what = "the account of the simulation";
    if (!take(in, what, 0, 1))
        return;
    sp_simulated *out = launch->simulated = SP_NEW(in->arena, sp_simulated, 1);
    out->instructions = take(in, what, 0, INT64_MAX);
    out->blocks = take(in, what, 0, INT64_MAX);
    out->needed_dynamic_bytes = take(in, what, 0, INT64_MAX);
    out->made_up_count = take_count(in, what, 2);
    out->made_up = SP_NEW(in->arena, sp_made_up_argument, out->made_up_count);
    for (int i = 0; i < out->made_up_count; i++) {
        out->made_up[i].index = (int)take(in, what, 0, INT_MAX);
        out->made_up[i].value = take_text(in, what);
    }
    out->unrun_count = take_count(in, what, 1);
    out->unrun = SP_NEW(in->arena, int, out->unrun_count);
    for (int i = 0; i < out->unrun_count; i++)
        out->unrun[i] = take_site(in, what, launch);
    out->printed = take_text(in, what);
}

/* Gives the product, which is at most `most`. */
static int take_shape(parser *in, const char *what, int64_t most, int64_t shape[3])
{
    int64_t product = 1;
    for (int i = 0; i < 3; i++) {
        shape[i] = take(in, what, 1, most / product);
        product *= shape[i];
    }
    return (int)product;
}

static void take_launch(parser *in, sp_recorded_launch *launch)
{
    launch->kernel = take_text(in, "the kernel's name");
    launch->device = take_text(in, "the GPU's name");
    launch->arch = (int)take(in, "the architecture", 0, 9999);
    launch->ordinal = take(in, "the launch's number", 0, INT_MAX);
    for (int i = 0; i < 3; i++)
        launch->grid[i] = take(in, "the grid's size", 1, i ? UINT16_MAX : INT32_MAX);
    launch->threads = take_shape(in, "the block's size", 1024, launch->block);
    launch->cluster_blocks =
        take_shape(in, "the cluster's size", SP_MAX_CLUSTER_BLOCKS, launch->cluster);
    launch->registers = (int)take(in, "the number of registers", 0, 256);
    launch->static_start = take(in, "the start of static memory", 0, SP_MAX_WINDOW);
    launch->static_bytes = take(in, "the size of static memory", 0, SP_MAX_WINDOW);
    launch->dynamic_start = take(in, "the start of dynamic memory", 0, SP_MAX_WINDOW);
    launch->dynamic_bytes = take(in, "the size of dynamic memory", 0, SP_MAX_WINDOW);
    take_sites(in, launch);
    take_unseen(in, launch);
    take_clusters(in, launch);
    if (in->version == 1)
        return;
    launch->tells = (unsigned)take(in, "the list of what its events tell", 0, SP_TELLS_ALL);
    take_arrays(in, launch);
    take_faults(in, launch);
    take_simulated(in, launch);
}

static bool take_recording(parser *in, sp_findings *findings, const char *name,
                           sp_recording *recording)
{
    recording->program = take_text(in, "the command line");
    recording->launch_count = take_count(in, "the number of launches", 20);
    recording->launches = SP_NEW(in->arena, sp_recorded_launch, recording->launch_count);
    for (int i = 0; i < recording->launch_count; i++) {
        take_launch(in, &recording->launches[i]);
        if (in->fault)
            return sp_error(findings, SP_NOWHERE, "'%s' is damaged: in launch %d, %s is not valid",
                            name, i + 1, in->fault);
    }
    if (!in->fault && bytes_left(in))
        in->fault = "the number of launches";
    return !in->fault ||
           sp_error(findings, SP_NOWHERE, "'%s' is damaged: %s is not valid", name, in->fault);
}

/* Leaves the cursor on what is between the version and the checksum. */
static bool take_frame(parser *in, sp_findings *findings, const char *name)
{
    sp_byte_cursor *cursor = &in->cursor;
    const unsigned char *start = cursor->at;
    if (cursor->end - start < SP_MAGIC_BYTES ||
        memcmp(start, SP_RECORDING_MAGIC, SP_MAGIC_BYTES) != 0)
        return sp_error(findings, SP_NOWHERE,
                        "'%s' is not a recording; 'smemplan trace --save' makes one", name);
    cursor->at += SP_MAGIC_BYTES;
    uint64_t version = sp_take_number(cursor);
    if (version > SP_RECORDING_VERSION)
        return sp_error(
            findings, SP_NOWHERE,
            "'%s' is a recording of version %llu, and this smemplan reads up to version %d; "
            "use a newer one",
            name, (unsigned long long)version, SP_RECORDING_VERSION);
    in->version = (int)version;
    if (version && cursor->end - cursor->at >= SP_CHECKSUM_BYTES) {
        unsigned char checksum[SP_CHECKSUM_BYTES];
        cursor->end -= SP_CHECKSUM_BYTES;
        sp_recording_checksum(start, (size_t)(cursor->end - start), checksum);
        if (!memcmp(checksum, cursor->end, sizeof checksum))
            return true;
    }
    return sp_error(findings, SP_NOWHERE,
                    "'%s' is cut short or damaged: its checksum does not match", name);
}

const sp_recording *sp_recording_read(sp_arena *arena, sp_findings *findings, const char *name,
                                      const void *bytes, size_t size)
{
    parser in = {.arena = arena, .cursor = {bytes, (const unsigned char *)bytes + size, false}};
    sp_recording *recording = SP_NEW(arena, sp_recording, 1);
    bool good = take_frame(&in, findings, name) && take_recording(&in, findings, name, recording);
    return good ? recording : NULL;
}

/* 0 or an errno. What is no recording, such as /dev/zero, is read as empty. */
static int read_file(FILE *file, sp_text *contents)
{
    const size_t limit = (size_t)SP_MAX_RECORDING_MIB << 20;
    struct stat status;
    size_t size =
        !fstat(fileno(file), &status) && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (size > limit)
        return EFBIG;
    char chunk[1 << 16];
    size_t got = fread(chunk, 1, sizeof chunk, file);
    if (got >= SP_MAGIC_BYTES && !memcmp(chunk, SP_RECORDING_MAGIC, SP_MAGIC_BYTES)) {
        /* One piece of the right size, because growing would need up to three times as much. */
        contents->capacity = size + 1;
        contents->data = sp_alloc(contents->arena, contents->capacity, 1);
        for (; got; got = got < sizeof chunk ? 0 : fread(chunk, 1, sizeof chunk, file)) {
            sp_text_add(contents, chunk, got);
            if (contents->length > limit)
                return EFBIG;
        }
    }
    return ferror(file) ? errno : 0;
}

const sp_recording *sp_recording_load(sp_arena *arena, sp_findings *findings, const char *path)
{
    const char *name = sp_input_name(path);
    sp_arena *open_file = sp_arena_child(arena);
    sp_text contents = {.arena = arena};
    FILE *file = sp_open_input(open_file, path);
    const int failure = file ? read_file(file, &contents) : errno;
    sp_arena_free(open_file);
    if (!failure)
        return sp_recording_read(arena, findings, name, sp_text_string(&contents), contents.length);
    char why[128] = "";
    if (failure == EFBIG)
        snprintf(why, sizeof why, "it is larger than the limit of %d MiB", SP_MAX_RECORDING_MIB);
    else
        strerror_r(failure, why, sizeof why);
    sp_report(findings, SP_ERROR, SP_NOWHERE, "cannot read '%s': %s", name, why);
    return NULL;
}
