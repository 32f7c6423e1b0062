#include "input/target_entries.h"

#include "input/device_file.h"

#include <stdlib.h>
#include <string.h>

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

bool sp_entry_for(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                  const sp_target *target, const sp_target_desc **entry)
{
    *entry = NULL;
    for (int i = 0; i < layout->target_count; i++) {
        const sp_target_desc *candidate = &layout->targets[i];
        sp_target named = {.name = candidate->built_in, .arch = candidate->arch};
        if (target->origin == SP_TARGET_NATIVE &&
            target->ordinal == sp_native_ordinal(candidate->name))
            named = *target;
        else if (candidate->param_count && sp_names_saved_device(candidate->name) &&
                 !sp_load_target(arena, findings, candidate->loc, candidate->name,
                                 layout->source->name, &named))
            return false;
        if (!named.name || named.arch != target->arch)
            continue;
        if (!strcmp(named.name, target->name)) {
            *entry = candidate;
            break;
        }
        /* An entry without params has nothing to say about other targets. */
        if (!*entry && candidate->param_count)
            *entry = candidate;
    }
    return true;
}
