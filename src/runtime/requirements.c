#include "runtime/requirements.h"

#include <stdio.h>
#include <string.h>

static const RequiredArgument *arguments_of(const Requirement *requirement) {
    return (const void *)table_text(requirement->table, requirement->record->required_arguments);
}

static bool are_same(const Requirement *a, const Requirement *b) {
    uint32_t count = a->record->required_argument_count;
    return count == b->record->required_argument_count &&
           memcmp(a->record->required_block, b->record->required_block, sizeof a->record->required_block) ==
               0 &&
           memcmp(arguments_of(a), arguments_of(b), count * sizeof(RequiredArgument)) == 0;
}

RequirementSet requirements_add(Requirements *requirements, const VariantTable *table,
                                const VariantRecord *record) {
    Requirement added = {table, record};
    int index = 0;
    while (index < requirements->count && !are_same(&requirements->items[index], &added)) index++;
    if (index == MOST_REQUIREMENTS) return 0;
    if (index == requirements->count) requirements->items[requirements->count++] = added;
    return (RequirementSet)1 << index;
}

static bool has_block(const VariantRecord *record, Dim3 block) {
    const uint32_t *sides = record->required_block;
    return !sides[0] || (block.x == sides[0] && block.y == sides[1] && block.z == sides[2]);
}

// NULL for a launch that is going to fail.
static const unsigned char *bytes_in_launch(const RequiredArgument *required, void **arguments) {
    const unsigned char *argument = arguments ? arguments[required->position] : NULL;
    return argument ? argument + required->offset : NULL;
}

// NULL if the launch has them all.
static const RequiredArgument *first_missing(const Requirement *requirement, void **arguments) {
    const RequiredArgument *required = arguments_of(requirement);
    for (uint32_t i = 0; i < requirement->record->required_argument_count; i++, required++) {
        const unsigned char *found = bytes_in_launch(required, arguments);
        if (!found || memcmp(found, required->value, required->bytes) != 0) return required;
    }
    return NULL;
}

RequirementSet requirements_met(const Requirements *requirements, Dim3 block, void **arguments) {
    RequirementSet met = 0;
    for (int i = 0; i < requirements->count; i++)
        if (has_block(requirements->items[i].record, block) &&
            !first_missing(&requirements->items[i], arguments))
            met |= (RequirementSet)1 << i;
    return met;
}

// As a plan would give it: narrow values are mostly unsigned.
static long long number_in(const unsigned char *bytes, uint32_t count) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < count; i++) bits |= (uint64_t)bytes[i] << 8 * i;
    return count == 4 ? (int32_t)bits : (long long)bits;
}

Mismatch requirement_mismatch(const Requirement *requirement, Dim3 block, void **arguments) {
    Mismatch words = {"this launch lacks its arguments"};
    const uint32_t *sides = requirement->record->required_block;
    const RequiredArgument *missing = first_missing(requirement, arguments);
    const unsigned char *found = missing ? bytes_in_launch(missing, arguments) : NULL;
    char member[32] = "";
    if (missing && missing->is_member)
        snprintf(member, sizeof member, "+%d:%d", missing->offset, missing->bytes);
    if (!missing)
        snprintf(words.text, sizeof words.text, "it is for blockdim=%ux%ux%u, and this launch has %ux%ux%u",
                 sides[0], sides[1], sides[2], block.x, block.y, block.z);
    else if (found)
        snprintf(words.text, sizeof words.text, "it is for arg%d%s=%lld, and this launch has %lld",
                 missing->position, member, number_in(missing->value, missing->bytes),
                 number_in(found, missing->bytes));
    return words;
}
