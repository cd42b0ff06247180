#include "inventory/lists.h"

#include "binary/variant_name.h"
#include "inventory/fields.h"
#include "render/terminal.h"

#include <inttypes.h>

static int64_t unless_zero(int figure) {
    return figure ? figure : UNKNOWN;
}

static void add_variant(Buffer *out, bool is_first, const KernelVariant *variant) {
    Arena scratch = {0};
    const Field fields[] = {
        TEXT_FIELD("symbol", variant->symbol),
        TEXT_FIELD("form", variant_form_text(&scratch, variant)),
        FIGURE_FIELD("registers", variant->registers),
        FIGURE_FIELD("stack_bytes", variant->stack_bytes),
        FIGURE_FIELD("spill_store_bytes", variant->spill_store_bytes),
        FIGURE_FIELD("spill_load_bytes", variant->spill_load_bytes),
        FIGURE_FIELD("shared_bytes", variant->shared_bytes),
        FIGURE_FIELD("shared_bytes_per_warp", variant->shared_bytes_per_warp),
        FIGURE_FIELD("launch_bound", variant->max_threads),
        FIGURE_FIELD("start_warps", unless_zero(variant->start_warps)),
        FLAG_FIELD("in_ptx", variant->is_in_ptx),
        FLAG_FIELD("planned", variant->is_planned),
        FIGURE_FIELD("planned_block", unless_zero(variant->planned_block)),
        TEXT_FIELD("constants", variant->constants),
        SIDES_FIELD("required_block", variant->required_block),
    };
    json_add_members(out, is_first, fields, COUNT_OF(fields));
    buffer_puts(out, ", \"placements\": [");
    VariantForm form = variant_form_read(&scratch, variant->symbol);
    VEC_EACH (placement, &form.placements)
        buffer_printf(out, "%s\"%s\"", placement == form.placements.items ? "" : ", ", *placement);
    buffer_puts(out, "]}");
    arena_free(&scratch);
}

static void add_object(Buffer *out, bool is_first, const StackObject *object) {
    const Field fields[] = {
        FIGURE_FIELD("bytes", object->bytes), TEXT_FIELD("placement", object->placement),
        TEXT_FIELD("reason", object->reason), TEXT_FIELD("reason_code", object->reason_code),
        TEXT_FIELD("file", object->file),     FIGURE_FIELD("line", object->line),
    };
    json_add_members(out, is_first, fields, COUNT_OF(fields));
    buffer_puts(out, "}");
}

void json_add_diagnostics(Buffer *out, const DiagnosticVec *diagnostics) {
    buffer_puts(out, "[");
    VEC_EACH (diagnostic, diagnostics) {
        const Field fields[] = {
            TEXT_FIELD("code", diagnostic->code),
            TEXT_FIELD("severity", severity_name(diagnostic->severity)),
            TEXT_FIELD("function", diagnostic->function),
            TEXT_FIELD("message", diagnostic->problem),
            TEXT_FIELD("fix", diagnostic->fix),
        };
        json_add_members(out, diagnostic == diagnostics->items, fields, COUNT_OF(fields));
        buffer_puts(out, "}");
    }
    buffer_puts(out, "]");
}

void json_add_list(Buffer *out, const Kernel *kernel, ListKind kind) {
    if (kind == LIST_MESSAGES) {
        json_add_diagnostics(out, &kernel->diagnostics);
        return;
    }
    buffer_puts(out, "[");
    if (kind == LIST_VARIANTS) {
        VEC_EACH (variant, &kernel->variants) add_variant(out, variant == kernel->variants.items, variant);
    } else {
        VEC_EACH (object, &kernel->objects) add_object(out, object == kernel->objects.items, object);
    }
    buffer_puts(out, "]");
}

const char *variant_form_text(Arena *arena, const KernelVariant *variant) {
    VariantForm form = variant_form_read(arena, variant->symbol);
    StringVec parts = {0};
    VEC_EACH (placement, &form.placements)
        if (strcmp(*placement, "local") != 0) strings_add_once(arena, &parts, *placement);
    if (form.register_cap) VEC_PUSH(arena, &parts, arena_printf(arena, "cap %d", form.register_cap));
    if (form.spills_to_shared) VEC_PUSH(arena, &parts, "spills to shared");
    if (form.is_specialised)
        VEC_PUSH(arena, &parts,
                 variant->constants
                     ? arena_printf(arena, "specialised for %s", terminal_safe(arena, variant->constants))
                     : "specialised");
    Buffer text = {0};
    VEC_EACH (part, &parts) buffer_printf(&text, "%s%s", text.size ? " + " : "", *part);
    return parts.count ? buffer_finish(&text, arena).data : "variant";
}

const char *object_place_text(Arena *arena, const StackObject *object) {
    return object->file && object->line > 0 ? arena_printf(arena, "%s:%d", object->file, object->line) : NULL;
}

static const char *variant_in_words(Arena *arena, const KernelVariant *variant) {
    int64_t slab = variant->shared_bytes_per_warp;
    return arena_printf(
        arena, "%s: %s registers, %s of stack%s", variant_form_text(arena, variant),
        format_count(variant->registers).text, format_bytes(variant->stack_bytes).text,
        slab > 0 ? arena_printf(arena, ", %s more shared memory a warp", format_bytes(slab).text) : "");
}

static const char *object_in_words(Arena *arena, const StackObject *object) {
    const char *place = object_place_text(arena, object);
    return arena_printf(arena, "%s%s%s %s %s: %s", format_bytes(object->bytes).text, place ? " at " : "",
                        place ? place : "", stack_object_stays(object) ? "stays" : "moves to",
                        object->placement, object->reason);
}

StringVec list_in_words(Arena *arena, const Kernel *kernel, ListKind kind) {
    StringVec lines = {0};
    switch (kind) {
    case LIST_VARIANTS:
        VEC_EACH (variant, &kernel->variants) VEC_PUSH(arena, &lines, variant_in_words(arena, variant));
        break;
    case LIST_OBJECTS:
        VEC_EACH (object, &kernel->objects) VEC_PUSH(arena, &lines, object_in_words(arena, object));
        break;
    case LIST_MESSAGES:
        VEC_EACH (diagnostic, &kernel->diagnostics)
            VEC_PUSH(arena, &lines, diagnostic_text(arena, diagnostic));
        break;
    }
    return lines;
}
