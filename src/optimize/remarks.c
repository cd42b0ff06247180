#include "optimize/remarks.h"

#include "base/str.h"
#include "gpu/arch.h"
#include "render/terminal.h"

static const char *text_at(Arena *arena, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? terminal_safe(arena, text) : "";
}

static long long number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

// Code for nvcc's default target mostly runs, from its PTX, on a newer GPU.
static void remark_on_default_target(Arena *arena, const json_t *kernel) {
    enum { FIRST_CHOSEN_ARCH = 80 };
    int arch = 0;
    const json_t *first = json_array_get(json_object_get(kernel, "variants"), 0);
    arch_parse_name(str_of(text_at(arena, kernel, "arch")), &arch, NULL);
    if (first && json_is_false(json_object_get(first, "in_ptx")) && arch < FIRST_CHOSEN_ARCH)
        note("%s (sm_%d): newer GPUs get no variant, as the driver's compiler could round it differently; "
             "name yours with -arch",
             text_at(arena, kernel, "name"), arch);
}

void remarks_print(Arena *arena, const json_t *kernels) {
    size_t k = 0, o = 0;
    json_t *kernel = NULL, *object = NULL;
    json_array_foreach (kernels, k, kernel) {
        json_array_foreach (json_object_get(kernel, "declined"), o, object) {
            const char *field = text_at(arena, object, "field");
            note("%s (%s): the plan's '%s' is declined: %s", text_at(arena, kernel, "name"),
                 text_at(arena, kernel, "arch"),
                 strcmp(field, "constants") == 0 ? text_at(arena, object, field) : field,
                 text_at(arena, object, "reason"));
        }
        json_array_foreach (json_object_get(kernel, "variants"), o, object)
            if (*text_at(arena, object, "constants"))
                note("%s (%s): a variant is specialised for %s", text_at(arena, kernel, "name"),
                     text_at(arena, kernel, "arch"), text_at(arena, object, "constants"));
        json_array_foreach (json_object_get(kernel, "objects"), o, object) {
            const char *placement = text_at(arena, object, "placement"),
                       *file = text_at(arena, object, "file");
            const char *verb = strcmp(placement, "local") == 0 ? "stays" : "moves to";
            // The frame is unknown for PTX that could not be assembled.
            const char *subject =
                json_is_null(json_object_get(object, "bytes"))
                    ? "any object"
                    : arena_printf(arena, "an object of %s", format_bytes(number_at(object, "bytes")).text);
            note("%s%s (%s): %s %s %s: %s",
                 *file ? arena_printf(arena, "%s:%lld: ", file, number_at(object, "line")) : "",
                 text_at(arena, kernel, "name"), text_at(arena, kernel, "arch"), subject, verb, placement,
                 text_at(arena, object, "reason"));
        }
        json_array_foreach (json_object_get(kernel, "not_inlined"), o, object)
            note("%s (%s): %s is not inlined: %s", text_at(arena, kernel, "name"),
                 text_at(arena, kernel, "arch"), text_at(arena, object, "name"),
                 text_at(arena, object, "reason"));
        remark_on_default_target(arena, kernel);
    }
}
