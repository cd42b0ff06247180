#include "commands/nvcc/decisions.h"

#include <string.h>

static json_t *with_unit(json_t *object, const Unit *unit) {
    json_set_text(object, "source", unit->source);
    json_set_text(object, "output", unit->output);
    return object;
}

json_t *decisions_of_command(const UnitVec *units, json_t *kernels, const char *passed_through) {
    json_t *document = json_document(), *item = NULL;
    size_t index = 0;
    json_array_foreach (kernels, index, item)
        if (units->count)
            with_unit(item, unit_with_ptx(units, json_string_value(json_object_get(item, "source"))));
    json_object_set_new(document, "kernels", kernels);
    json_set_text(document, "passed_through", passed_through);
    json_t *compiles = json_set_array(document, "compiles");
    VEC_EACH (unit, units) {
        const Unit *first = units->items;
        while (strcmp(first->source, unit->source) != 0) first++;
        if (first != unit) continue;
        json_t *compile = with_unit(json_object(), unit);
        json_set_text(compile, "passed_through", passed_through);
        json_array_append_new(compiles, compile);
    }
    return document;
}
