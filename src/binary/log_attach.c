#include "binary/log_attach.h"

typedef struct {
    Arena *arena, scratch;
    PtxasLog *log;
    Map first_by_name, seen;
    IntVec next_namesake; // for each kernel, or -1
} Attacher;

// Notes a repeat, as from several architectures or a build tool's summary.
static bool is_new(Attacher *attacher, int kernel, const Diagnostic *diagnostic) {
    Str key = str_of(arena_printf(&attacher->scratch, "%d %s %s", kernel,
                                  diagnostic->function ? diagnostic->function : "", diagnostic->problem));
    if (map_get(&attacher->seen, key) >= 0) return false;
    map_put(&attacher->scratch, &attacher->seen, key, 1);
    return true;
}

static void index_kernels(Attacher *attacher) {
    const KernelVec *kernels = &attacher->log->kernels;
    for (size_t i = 0; i < kernels->count; i++) VEC_PUSH(&attacher->scratch, &attacher->next_namesake, -1);
    for (size_t i = kernels->count; i-- > 0;) {
        Str name = str_of(kernels->items[i].mangled);
        attacher->next_namesake.items[i] = map_get(&attacher->first_by_name, name);
        map_put(&attacher->scratch, &attacher->first_by_name, name, (int)i);
    }
}

static int add_kernel(Attacher *attacher, const LogMessage *message) {
    int index = (int)attacher->log->kernels.count;
    Kernel kernel = kernel_named(arena_copy(attacher->arena, message->name.data, message->name.size));
    kernel.arch = message->arch;
    kernel.arch_suffix = message->arch_suffix;
    VEC_PUSH(attacher->arena, &attacher->log->kernels, kernel);
    VEC_PUSH(&attacher->scratch, &attacher->next_namesake, map_get(&attacher->first_by_name, message->name));
    map_put(&attacher->scratch, &attacher->first_by_name, str_of(kernel.mangled), index);
    return index;
}

// Where only diagnostics give a figure, and they are for several architectures, the worst stands.
static void raise_to(int64_t *figure, int64_t value, bool is_final) {
    if (value > *figure && (!is_final || *figure == UNKNOWN)) *figure = value;
}

static void take_figures(const LogMessage *message, Kernel *kernel) {
    const int64_t *figures = message->figures;
    bool is_listed = kernel->registers != UNKNOWN;
    raise_to(&kernel->shared_bytes, figures[FIGURE_SHARED], kernel->shared_bytes > 0);
    raise_to(&kernel->stack_bytes, figures[FIGURE_LOCAL], kernel->stack_bytes > 0);
    raise_to(&kernel->stack_bytes, figures[FIGURE_FRAME], is_listed);
    raise_to(&kernel->frame_bytes, figures[FIGURE_FRAME], is_listed);
    raise_to(&kernel->spill_store_bytes, figures[FIGURE_SPILL_STORES], is_listed);
    raise_to(&kernel->spill_load_bytes, figures[FIGURE_SPILL_LOADS], is_listed);
    raise_to(&kernel->parameter_bytes, figures[FIGURE_PARAMETERS], false);
    if (figures[FIGURE_CAP] > 0 && figures[FIGURE_CAP] <= UINT8_MAX)
        kernel->register_cap = (int)figures[FIGURE_CAP];
    kernel->stack_is_unbounded |= diagnostic_is(&message->diagnostic, "unbounded-stack");
}

static void attach(Attacher *attacher, const LogMessage *message, int index) {
    Kernel *kernel = &attacher->log->kernels.items[index];
    Diagnostic diagnostic = message->diagnostic;
    diagnostic.function = kernel->mangled[0] ? kernel->mangled : NULL;
    take_figures(message, kernel);
    bool is_only_figures = diagnostic.severity == SEVERITY_NOTE &&
                           str_in(str_of(diagnostic.code), "stack spills unbounded-stack");
    if (!is_only_figures && is_new(attacher, index, &diagnostic))
        kernel_add_diagnostic(attacher->arena, kernel, &diagnostic);
}

// With several architectures, a message is not about those whose own figures say otherwise.
static bool could_be_about(const LogMessage *message, const Kernel *kernel) {
    const int64_t *figures = message->figures;
    if (message->arch != UNKNOWN && kernel->arch != UNKNOWN) return message->arch == kernel->arch;
    if (figures[FIGURE_SHARED] == UNKNOWN && figures[FIGURE_LOCAL] == UNKNOWN) return true;
    bool is_local = figures[FIGURE_LOCAL] != UNKNOWN;
    int64_t own = is_local ? kernel->stack_bytes : kernel->shared_bytes;
    return own <= 0 || own > figures[FIGURE_LIMIT] || own == figures[is_local ? FIGURE_LOCAL : FIGURE_SHARED];
}

// nvlink speaks of a kernel once for all the files that hold it. ptxas speaks of one compilation, and mostly
// before it lists that kernel.
static bool attach_by_name(Attacher *attacher, const PlacedMessage *placed) {
    enum { MOST_NAMESAKES = 4096 }; // keeps the time linear
    if (!attacher->next_namesake.items) return false;
    const LogMessage *message = &placed->message;
    int chosen = -1, index = map_get(&attacher->first_by_name, message->name);
    for (int seen = 0; index >= 0 && seen < MOST_NAMESAKES;
         seen++, index = attacher->next_namesake.items[index]) {
        if (!could_be_about(message, &attacher->log->kernels.items[index])) continue;
        chosen = index;
        if (message->from_linker)
            attach(attacher, message, index);
        else if ((size_t)index >= placed->next_kernel)
            break;
    }
    if (chosen >= 0 && !message->from_linker) attach(attacher, message, chosen);
    return chosen >= 0;
}

static bool names_a_kernel(const LogMessage *message, const Map *callees) {
    if (message->subject == SUBJECT_KERNEL) return true;
    return message->subject == SUBJECT_FUNCTION && map_get(callees, message->name) < 0 &&
           !str_contains(message->name, "$") && !str_starts_with(message->name, "__internal_");
}

static bool attach_to_kernel(Attacher *attacher, const PlacedMessage *placed, const Map *callees) {
    const LogMessage *message = &placed->message;
    const Diagnostic *diagnostic = &message->diagnostic;
    if (!message->name.size) {
        // These are about some kernel. Any other may be about the file, and an error is never guessed at.
        if (placed->only_kernel < 0 || diagnostic->severity == SEVERITY_ERROR ||
            !str_in(str_of(diagnostic->code), "setmaxnreg-ignored register-cap"))
            return false;
        attach(attacher, message, placed->only_kernel);
    } else if (!attach_by_name(attacher, placed)) {
        if (!names_a_kernel(message, callees)) return false;
        attach(attacher, message, add_kernel(attacher, message));
    }
    return true;
}

void log_attach_diagnostics(Arena *arena, const PlacedMessages *messages, const Map *callees, PtxasLog *log) {
    Attacher attacher = {.arena = arena, .log = log};
    index_kernels(&attacher);
    const Diagnostic *last_words = NULL, *failed_step = NULL;
    VEC_EACH (placed, messages) {
        const Diagnostic *diagnostic = &placed->message.diagnostic;
        if (placed->message.subject == SUBJECT_BUILD) {
            if (!last_words) last_words = diagnostic;
            continue;
        }
        if (placed->message.subject == SUBJECT_STEP) {
            if (!failed_step) failed_step = diagnostic;
            continue;
        }
        log->has_failed |= diagnostic->severity == SEVERITY_ERROR;
        if (!attach_to_kernel(&attacher, placed, callees) && is_new(&attacher, -1, diagnostic))
            VEC_PUSH(arena, &log->diagnostics, *diagnostic);
    }
    if (!last_words) last_words = failed_step;
    if (last_words && !log->has_failed) VEC_PUSH(arena, &log->diagnostics, *last_words);
    log->has_failed |= last_words != NULL;
    arena_free(&attacher.scratch);
}
