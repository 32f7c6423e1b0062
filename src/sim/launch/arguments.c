/* PTX gives only the size of a parameter. Whether it is a pointer or a number, and which members a
 * struct has, follows from what the kernel does with it. */
#include "sim/launch/arguments.h"

#include "base/arith.h"
#include "sim/machine/box_sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Made-up pointers lie this many bits apart. */
enum { POINTER_SPACING = 34, POINTERS = 256, MOST_LISTED_MEMBERS = 8 };

typedef struct {
    sp_arena *arena, *keep;
    const sp_program *program;
    const sp_ptx_function *kernel;
    sp_arguments *arguments;
    int *field_at; /* for each byte, 1 + the field that has it */
} finder;

static const sp_ptx_variable *parameter(const sp_program *program, int index)
{
    const sp_ptx_module *module = program->module;
    return &module->variables[module->functions[program->kernel].parameters[index].index];
}

static uint32_t offset_of(const sp_program *program, int index)
{
    return (uint32_t)(program->addresses[parameter(program, index) - program->module->variables] -
                      SP_PARAMETERS_AT);
}

static bool is_scalar(const sp_ptx_variable *variable)
{
    return !variable->is_array && variable->bytes <= 8 && sp_is_pow2(variable->bytes);
}

/* NULL if another field has one of the bytes. */
static sp_argument_field *add_field(finder *f, int index, uint32_t offset, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++)
        if (f->field_at[offset + i])
            return NULL;
    sp_argument_field *field = SP_PUSH(f->arena, f->arguments->fields, f->arguments->count);
    const int64_t within = offset - offset_of(f->program, index);
    *field =
        (sp_argument_field){.name = {index, is_scalar(parameter(f->program, index)) ? -1 : within},
                            .offset = offset,
                            .bytes = bytes};
    for (uint32_t i = 0; i < bytes; i++)
        f->field_at[offset + i] = f->arguments->count;
    return field;
}

static void find_fields(finder *f)
{
    const sp_program *program = f->program;
    int *owner = SP_NEW(f->arena, int, program->parameter_bytes + 1);
    for (int i = 0; i < f->kernel->parameter_count; i++) {
        const sp_ptx_variable *variable = parameter(program, i);
        for (int64_t at = 0; at < variable->bytes; at++)
            owner[offset_of(program, i) + at] = i + 1;
        sp_argument_field *field =
            is_scalar(variable) ? add_field(f, i, offset_of(program, i), (uint32_t)variable->bytes)
                                : NULL;
        if (field)
            field->uses = variable->is_pointer ? SP_CONVERTED
                          : variable->type >= SP_PTX_F16 && variable->type <= SP_PTX_F64
                              ? SP_AS_FLOAT
                              : 0;
    }
    for (int i = 0; i < program->parameter_read_count; i++) {
        const sp_parameter_read *read = &program->parameter_reads[i];
        if (owner[read->offset])
            add_field(f, owner[read->offset] - 1, read->offset, read->bytes);
        if (f->field_at[read->offset])
            f->arguments->fields[f->field_at[read->offset] - 1].uses |= read->uses;
    }
}

static sp_field_kind kind_of(const sp_argument_field *field)
{
    const unsigned uses = field->uses;
    if (field->bytes == 8 && uses & SP_CONVERTED)
        return SP_POINTER;
    if (field->bytes > 1 && uses & SP_AS_FLOAT)
        return SP_FRACTION;
    return field->bytes == 8 && !(uses & SP_AS_NUMBER) && (uses & SP_POINTS || !(uses & SP_DECIDES))
               ? SP_POINTER
               : SP_WHOLE_NUMBER;
}

static uint64_t bits_of(double value, uint32_t bytes)
{
    const float single = (float)value;
    uint64_t bits = 0;
    if (bytes == 8)
        memcpy(&bits, &value, sizeof value);
    else
        memcpy(&bits, &single, sizeof single);
    return bits;
}

/* NULL, or what is wrong with the text. */
static const char *parse_value(sp_argument_field *field, const char *text)
{
    const bool is_negative = *text == '-';
    const char *digits = text + (is_negative || *text == '+');
    const bool is_hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    char *end;
    if (!*digits || !strchr("0123456789.", *digits))
        return "is no number";
    errno = 0;
    const uint64_t size = strtoull(digits, &end, is_hex ? 16 : 10);
    const bool is_number = field->kind != SP_FRACTION && field->uses & (SP_AS_NUMBER | SP_INDEXES);
    if (is_number && *end == '.' && !end[1 + strspn(end + 1, "0")])
        end += strlen(end); /* 4.0 is 4 */
    if (!is_hex && (*end || field->kind == SP_FRACTION)) {
        field->value = bits_of(strtod(text, &end), field->bytes);
        if (*end)
            return "is no number";
        if (field->bytes < 4)
            return "must be given as its bits, in hex, as the parameter has 16 bits or fewer";
        return is_number ? "is a fraction, but the kernel takes a whole number there" : NULL;
    }
    const uint64_t most = UINT64_MAX >> (64 - 8 * field->bytes);
    field->value = is_negative ? -size : size;
    return *end                                                  ? "is no number"
           : errno || size > (is_negative ? most / 2 + 1 : most) ? "does not fit the parameter"
                                                                 : NULL;
}

static const char *give(finder *f, const sp_given_argument *given)
{
    if (given->index < 0 || given->index >= f->kernel->parameter_count)
        return sp_format(f->keep, "there is no argument %d: the kernel has %s, numbered from 0",
                         given->index,
                         sp_counted(f->keep, f->kernel->parameter_count, "parameter"));
    const int64_t size = parameter(f->program, given->index)->bytes;
    if (given->offset < 0 || given->offset >= size)
        return sp_format(f->keep, "argument %d has %s, so none is at %" PRId64, given->index,
                         sp_counted(f->keep, size, "byte"), given->offset);
    const uint32_t offset = offset_of(f->program, given->index) + (uint32_t)given->offset;
    for (uint32_t bytes = 4; !f->field_at[offset]; bytes /= 2)
        if (given->offset + bytes <= size)
            add_field(f, given->index, offset, bytes);
    sp_argument_field *field = &f->arguments->fields[f->field_at[offset] - 1];
    if (field->offset != offset)
        return sp_format(f->keep,
                         "byte %" PRId64 " of argument %d is inside the %u bytes that the kernel "
                         "reads from byte %u",
                         given->offset, given->index, field->bytes,
                         field->offset - offset_of(f->program, given->index));
    field->is_given = true;
    const char *wrong = parse_value(field, given->value);
    return wrong ? sp_format(f->keep, "the value '%s' for argument %d %s",
                             sp_printable(f->keep, given->value), given->index, wrong)
                 : NULL;
}

/* Bits of marks are few, so they go first to what can decide a branch or an address. */
static void make_up(sp_arguments *arguments)
{
    uint64_t pointers = 0;
    int facts = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < arguments->count; i++) {
            sp_argument_field *field = &arguments->fields[i];
            const bool matters =
                field->uses & (field->kind == SP_POINTER ? SP_DECIDES : SP_DECIDES | SP_INDEXES);
            if (field->is_given || matters == pass)
                continue;
            field->fact = 1U << sp_min(facts++, SP_ARGUMENT_BITS - 1);
            if (field->kind == SP_POINTER)
                field->value = SP_MADE_UP_AT + (pointers++ % POINTERS << POINTER_SPACING);
            else if (field->kind == SP_FRACTION)
                field->value = field->bytes == 2 ? 0x3c00 : bits_of(1, field->bytes);
            else
                field->value = 1;
        }
}

bool sp_find_arguments(sp_arena *arena, sp_arena *keep, const sp_sim_request *request,
                       const sp_program *program, sp_arguments *arguments, sp_sim_error *error)
{
    const size_t bytes = program->parameter_bytes;
    finder f = {arena,     keep,
                program,   &program->module->functions[program->kernel],
                arguments, SP_NEW(arena, int, bytes + 1)};
    *arguments =
        (sp_arguments){.parameters = {SP_NEW(arena, uint8_t, bytes), SP_NEW(arena, uint8_t, bytes),
                                      SP_NEW(arena, uint32_t, bytes)}};
    if (request->device_memory) {
        memset(arguments->parameters.marks, SP_BYTE_REAL, bytes);
        for (int i = 0; i < f.kernel->parameter_count; i++)
            memcpy(arguments->parameters.bytes + offset_of(program, i),
                   request->device_memory->parameters[i], (size_t)parameter(program, i)->bytes);
        return true;
    }
    find_fields(&f);
    for (int i = 0; i < arguments->count; i++)
        arguments->fields[i].kind = kind_of(&arguments->fields[i]);
    for (int i = 0; i < request->argument_count; i++)
        if ((error->message = give(&f, &request->arguments[i])))
            return false;
    make_up(arguments);
    return true;
}

void sp_fill_parameters(const sp_arguments *arguments)
{
    for (int i = 0; i < arguments->count; i++) {
        const sp_argument_field *field = &arguments->fields[i];
        for (uint32_t at = 0; at < field->bytes; at++) {
            arguments->parameters.bytes[field->offset + at] = (uint8_t)(field->value >> 8 * at);
            arguments->parameters.marks[field->offset + at] = SP_BYTE_REAL;
            arguments->parameters.facts[field->offset + at] = field->fact;
        }
    }
}

void sp_name_arguments(const sp_arguments *arguments, sp_sim_run *run)
{
    for (int i = arguments->count - 1; i >= 0; i--) {
        const sp_argument_field *field = &arguments->fields[i];
        if (!field->fact)
            continue;
        run->argument_names[sp_first_lane(field->fact)] = field->name;
        run->arguments_of_fact[sp_first_lane(field->fact)] |= UINT64_C(1)
                                                              << sp_min(field->name.index, 63);
    }
}

static const char *show(sp_arena *arena, const sp_argument_field *field)
{
    const int unused = 64 - 8 * (int)field->bytes;
    if (field->kind == SP_WHOLE_NUMBER)
        return sp_format(arena, "%" PRId64, (int64_t)(field->value << unused) >> unused);
    return !field->value ? "0" : field->kind == SP_POINTER ? "a pointer" : "1.0";
}

const char *sp_differing_arguments(sp_arena *arena, const sp_argument_field *fields,
                                   const sp_argument_field *others, int count)
{
    sp_text list = {.arena = arena};
    int listed = 0;
    for (const sp_argument_field *other = others; other < others + count; other++, fields++) {
        if (other->value == fields->value || listed++ >= MOST_LISTED_MEMBERS)
            continue;
        sp_list_add(&list, "argument %d", other->name.index);
        if (other->name.offset >= 0)
            sp_text_printf(&list, "+%" PRId64, other->name.offset);
        sp_text_printf(&list, " = %s", show(arena, other));
    }
    sp_text_put(&list, listed > MOST_LISTED_MEMBERS ? " and more" : "");
    return sp_text_string(&list);
}

static const char *show_struct(const sp_arguments *arguments, const sp_sim_run *run, int index)
{
    sp_arena *arena = run->keep;
    sp_box_size box;
    if (parameter(run->program, index)->bytes == SP_TENSOR_MAP_BYTES &&
        sp_find_box_size(run, NULL, SP_PARAMETERS_AT + offset_of(run->program, index), &box))
        return sp_format(arena, "a tensor map with a box of %s",
                         sp_counted(arena, box.bytes.counted, "byte"));
    sp_text members = {.arena = arena};
    int listed = 0;
    for (int i = 0; i < arguments->count; i++) {
        const sp_argument_field *field = &arguments->fields[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with items is not NULL */
        if (field->name.index != index || field->is_given || field->kind != SP_WHOLE_NUMBER ||
            !(field->uses & SP_DECIDES))
            continue;
        if (listed++ < MOST_LISTED_MEMBERS)
            sp_list_add(&members, "+%" PRId64 "=%s", field->name.offset, show(arena, field));
    }
    return sp_format(arena, "a struct%s%s%s", listed ? " with " : "", sp_text_string(&members),
                     listed > MOST_LISTED_MEMBERS ? " and more" : "");
}

void sp_list_made_up(const sp_arguments *arguments, sp_sim_run *run)
{
    const sp_program *program = run->program;
    const int count = program->module->functions[program->kernel].parameter_count;
    sp_simulated *simulated = run->launch->simulated;
    for (int index = 0; index < count && !run->request->device_memory; index++) {
        const sp_argument_field *made_up = NULL;
        bool any_given = false;
        for (const sp_argument_field *field = arguments->fields;
             field && field < arguments->fields + arguments->count; field++) {
            any_given |= field->name.index == index && field->is_given;
            if (field->name.index == index && !field->is_given)
                made_up = field;
        }
        if (made_up || !any_given)
            *SP_PUSH(run->keep, simulated->made_up, simulated->made_up_count) =
                (sp_made_up_argument){index, made_up && made_up->name.offset < 0
                                                 ? show(run->keep, made_up)
                                                 : show_struct(arguments, run, index)};
    }
}
