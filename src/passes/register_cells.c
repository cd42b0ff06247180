#include "passes/register_cells.h"

#include "passes/cells.h"

#include <inttypes.h>

typedef struct {
    const FrameAccess *access;
    int original, cell_bytes;
} Site;

int cell_register_bits(int cell_bytes) {
    return cell_bytes == 8 ? 64 : 32;
}

Name cell_register(int original, int64_t position, int cell_bytes) {
    return name_printf("%%kernfit_cell%d_%" PRId64, original, position / cell_bytes);
}

bool is_at_known_cell(const Frame *frame, const FrameAccess *access) {
    return access->is_constant && access->position >= 0 &&
           access->position + access_bytes(access) <= frame->objects.items[access->object].end;
}

static void move_cell(Builder *builder, const void *context, int offset, Name reg) {
    const Site *site = context;
    int bits = cell_register_bits(site->cell_bytes);
    Name cell = cell_register(site->original, site->access->position + offset, site->cell_bytes);
    if (site->access->is_store)
        emit(builder, &builder->function->statements.items[site->access->statement], "mov.b%d %s, %s", bits,
             cell.text, reg.text);
    else
        emit(builder, NULL, "mov.b%d %s, %s", bits, reg.text, cell.text);
}

void write_at_known_cell(Mover *mover, const FrameAccess *access, int original) {
    const Analysis *analysis = &mover->chosen->analysis;
    Site site = {access, original, narrowest_element(analysis, access->object)};
    emit_through_cells(&mover->builder, access, &(Cells){site.cell_bytes, move_cell, &site});
}

static void write_rounded(Mover *mover, const PtxStatement *statement) {
    builder_copy_rounded(&mover->builder, statement);
}

Str move_to_register_cells(Mover *mover) {
    const Chosen *chosen = mover->chosen;
    const Frame *frame = &chosen->analysis.frame;
    for (int object = 0; object < (int)frame->objects.count; object++) {
        if (!chosen->is_chosen[object]) continue;
        int cell_bytes = narrowest_element(&chosen->analysis, object);
        builder_declare(&mover->builder, ".reg .b%d %%kernfit_cell%d_<%" PRId64 ">",
                        cell_register_bits(cell_bytes), chosen->original_of[object],
                        frame->objects.items[object].end / cell_bytes + 1);
    }
    mover->write_other = write_rounded;
    return move_objects(mover);
}
