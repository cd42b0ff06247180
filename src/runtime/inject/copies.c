#include "copies.h"

#include "driver.h"
#include "request.h"
#include "results.h"

#include <string.h>

typedef enum {
    LAYOUT_LINEAR, // destination, source, bytes
    LAYOUT_ARRAY,  // destination, array, offset, bytes
    LAYOUT_BATCH,  // a list each of destinations, sources and bytes, then their length
    LAYOUT_2D,
    LAYOUT_3D,
} Layout;

enum { SYNCHRONOUS = 0 };

struct CopyForm {
    const char *name;
    Layout layout;
    int stream_position;
};

// clang-format off
static const CopyForm forms[] = {
    {"cuMemcpy",                    LAYOUT_LINEAR, SYNCHRONOUS},
    {"cuMemcpyAsync",               LAYOUT_LINEAR, 3},
    {"cuMemcpyWithAttributesAsync", LAYOUT_LINEAR, 4},
    {"cuMemcpyDtoH_v2",             LAYOUT_LINEAR, SYNCHRONOUS},
    {"cuMemcpyDtoHAsync_v2",        LAYOUT_LINEAR, 3},
    {"cuMemcpyAtoH_v2",             LAYOUT_ARRAY,  SYNCHRONOUS},
    {"cuMemcpyAtoHAsync_v2",        LAYOUT_ARRAY,  4},
    {"cuMemcpyBatchAsync",          LAYOUT_BATCH,  8},
    {"cuMemcpyBatchAsync_v2",       LAYOUT_BATCH,  7},
    {"cuMemcpy2D_v2",               LAYOUT_2D,     SYNCHRONOUS},
    {"cuMemcpy2DUnaligned_v2",      LAYOUT_2D,     SYNCHRONOUS},
    {"cuMemcpy2DAsync_v2",          LAYOUT_2D,     1},
    {"cuMemcpy3D_v2",               LAYOUT_3D,     SYNCHRONOUS},
    {"cuMemcpy3DAsync_v2",          LAYOUT_3D,     1},
    {"cuMemcpy3DPeer",              LAYOUT_3D,     SYNCHRONOUS},
    {"cuMemcpy3DPeerAsync",         LAYOUT_3D,     1},
};
// clang-format on

const CopyForm *copy_form_named(const char *name) {
    const char *per_thread = strstr(name, "_pt");
    size_t length = per_thread ? (size_t)(per_thread - name) : strlen(name);
    for (const CopyForm *form = forms; form < forms + sizeof forms / sizeof *forms; form++)
        if (strlen(form->name) == length && memcmp(form->name, name, length) == 0) return form;
    return NULL;
}

typedef struct {
    enum { UNKNOWN, PAGEABLE, PINNED, ON_DEVICE } kind;
    const void *allocation;
} Memory;

// The name of a call is no proof of its direction, as the driver goes by the addresses. Managed memory counts
// as the device's: to read it here would move it, and slow the next kernel.
static Memory memory_at(const void *address) {
    unsigned type = 0, is_managed = 0;
    Memory memory = {0};
    int attributes[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_ALLOCATION};
    void *answers[] = {&type, &is_managed, (void *)&memory.allocation};
    if (driver.cuPointerGetAttributes(3, attributes, answers, address) == 0)
        memory.kind = is_managed || (type && type != MEMORY_HOST) ? ON_DEVICE : type ? PINNED : PAGEABLE;
    return memory;
}

// `source` is NULL for an array.
static void note_copy(Copy copy, const void *source) {
    if (!copy.start || !copy.width || !copy.height || !copy.depth) return;
    if (source && memory_at(source).kind != ON_DEVICE) return;
    Memory destination = memory_at(copy.start);
    if (destination.kind == PINNED)
        copy.pinned = destination.allocation ? destination.allocation : copy.start;
    if (destination.kind == PINNED || destination.kind == PAGEABLE) results_add(&copy);
}

static void note_linear(Copy copy, const void *destination, const void *source, size_t bytes) {
    copy.start = destination;
    copy.width = bytes;
    note_copy(copy, source);
}

static const char *address_of(const CopyPlace *place) {
    return place->type == MEMORY_ARRAY ? NULL : place->type == MEMORY_HOST ? place->host : place->device;
}

static void note_2d(Copy copy, const Copy2D *whole) {
    const char *base = address_of(&whole->destination.place);
    if (!base) return;
    copy.pitch = whole->destination.pitch;
    copy.start = base + whole->destination.y * copy.pitch + whole->destination.x;
    copy.width = whole->width;
    copy.height = whole->height;
    note_copy(copy, address_of(&whole->source.place));
}

static void note_3d(Copy copy, const Copy3D *whole) {
    const CopySide3D *side = &whole->destination;
    const char *base = address_of(&side->place);
    if (!base) return;
    // The driver takes a pitch or height of 0 for that of the copy.
    copy.pitch = side->pitch ? side->pitch : whole->width;
    copy.layer_pitch = copy.pitch * (side->height ? side->height : whole->height);
    copy.start = base + side->z * copy.layer_pitch + side->y * copy.pitch + side->x;
    copy.width = whole->width;
    copy.height = whole->height;
    copy.depth = whole->depth;
    note_copy(copy, address_of(&whole->source.place));
}

static size_t size_argument(const ApiCall *call, int position) {
    return (uintptr_t)call_argument(call, position);
}

static void note_batch(Copy copy, const ApiCall *call) {
    void *const *destinations = call_argument(call, 0), *const *sources = call_argument(call, 1);
    const size_t *sizes = call_argument(call, 2);
    for (size_t i = 0; i < size_argument(call, 3); i++)
        note_linear(copy, destinations[i], sources[i], sizes[i]);
}

void copies_note(const ApiCall *call, const CopyForm *form, bool per_thread) {
    if (!call->arguments) return;
    Copy copy = {.height = 1, .depth = 1, .context = call->context};
    if (form->stream_position != SYNCHRONOUS) {
        copy.stream = call_argument(call, form->stream_position);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own names for those streams
        if (!copy.stream) copy.stream = (Handle)(uintptr_t)(per_thread ? STREAM_PER_THREAD : STREAM_LEGACY);
    }
    const void *first = call_argument(call, 0);
    switch (form->layout) {
    case LAYOUT_LINEAR: note_linear(copy, first, call_argument(call, 1), size_argument(call, 2)); break;
    case LAYOUT_ARRAY: note_linear(copy, first, NULL, size_argument(call, 3)); break;
    case LAYOUT_BATCH: note_batch(copy, call); break;
    case LAYOUT_2D: note_2d(copy, first); break;
    case LAYOUT_3D: note_3d(copy, first); break;
    }
}
