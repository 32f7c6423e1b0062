#include "input/target_entries.h"

#include "input/device_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int sp_native_ordinal(const char *name)
{
    char word[sizeof "native:"] = "";
    memcpy(word, name, strnlen(name, sizeof word - 1));
    if (!sp_compare_any_case(word, "native"))
        return 0;
    if (sp_compare_any_case(word, "native:"))
        return -1;
    const char *number = name + strlen(word);
    size_t digits = strspn(number, "0123456789");
    return digits && digits <= 4 && !number[digits] ? (int)strtol(number, NULL, 10) : -1;
}

void sp_identify_entry(sp_arena *arena, sp_findings *findings, sp_target_desc *entry)
{
    sp_target target;
    if (sp_native_ordinal(entry->name) < 0 && !sp_names_saved_device(entry->name) &&
        sp_target_find(arena, findings, entry->loc, entry->name, &target)) {
        entry->built_in = target.name;
        entry->arch = target.arch;
    }
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whether the entry names this very device. Names cannot tell: all cards of a model have one. */
static bool names_device(sp_arena *arena, const sp_target_desc *entry, const char *layout_path,
                         const sp_target *target)
{
    if (target->origin == SP_TARGET_NATIVE)
        return target->ordinal == sp_native_ordinal(entry->name);
    return target->path && sp_names_saved_device(entry->name) &&
           is_same_file(target->path, sp_device_path(arena, entry->name, layout_path));
}

/* SAME_PRODUCT is for two names of one product, such as the table's and the driver's. */
typedef enum { UNRELATED, SAME_ARCH, SAME_PRODUCT, SAME_NAME, SAME_NAME_AND_SIZE } likeness;

static likeness likeness_of(const sp_target_desc *entry, const sp_target *named,
                            const sp_target *target)
{
    if (!named->name || named->arch != target->arch)
        return UNRELATED;
    if (!strcmp(named->name, target->name))
        return named->sm_count == target->sm_count ? SAME_NAME_AND_SIZE : SAME_NAME;
    if (!strcmp(sp_usual_name(named->name), sp_usual_name(target->name)))
        return SAME_PRODUCT;
    /* An entry without params has nothing to say about other targets. */
    return entry->param_count ? SAME_ARCH : UNRELATED;
}

bool sp_entry_for(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                  const sp_target *target, const sp_target_desc **entry)
{
    for (int i = 0; i < layout->target_count; i++) {
        *entry = &layout->targets[i];
        if (names_device(arena, *entry, layout->source->name, target))
            return true;
    }
    *entry = NULL;
    likeness best = UNRELATED;
    for (int i = 0; i < layout->target_count && best != SAME_NAME_AND_SIZE; i++) {
        const sp_target_desc *candidate = &layout->targets[i];
        sp_target named = {
            .name = candidate->built_in, .arch = candidate->arch, .sm_count = target->sm_count};
        /* A file that cannot be read is an error only if params depend on it. */
        sp_findings muted = {.arena = arena, .muted = true};
        if (sp_names_saved_device(candidate->name) &&
            !sp_load_target(arena, candidate->param_count ? findings : &muted, candidate->loc,
                            candidate->name, layout->source->name, &named)) {
            if (candidate->param_count)
                return false;
            continue;
        }
        likeness found = likeness_of(candidate, &named, target);
        if (found > best) {
            best = found;
            *entry = candidate;
        }
    }
    return true;
}
