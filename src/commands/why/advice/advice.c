#include "commands/why/advice/advice.h"

#include "base/buffer.h"
#include "base/file.h"
#include "commands/why/syntax/declaration.h"
#include "render/terminal.h"

enum { LINES_LISTED = 4, ROOM_IN_REGISTERS = 200 };

#define FORMAT_TEXT(text, arena, format)                                                                     \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    const char *text = arena_vprintf(arena, format, arguments); /* NOLINT(bugprone-macro-parentheses) */     \
    va_end(arguments)

void advise_note(Advisor *advisor, const char *format, ...) {
    FORMAT_TEXT(text, advisor->arena, format);
    strings_add_once(advisor->arena, &advisor->finding->notes, text);
}

void advise_against(Advisor *advisor, const char *format, ...) {
    FORMAT_TEXT(text, advisor->arena, format);
    strings_add_once(advisor->arena, &advisor->finding->will_not_help, text);
}

Fix *advise_fix(Advisor *advisor, const char *kind, const char *format, ...) {
    FORMAT_TEXT(text, advisor->arena, format);
    VEC_PUSH(advisor->arena, &advisor->finding->fixes, (Fix){.kind = kind, .text = text});
    return &advisor->finding->fixes.items[advisor->finding->fixes.count - 1];
}

const char *said_once(Advisor *advisor, const char *words) {
    strings_add_once(advisor->arena, &advisor->finding->general, words);
    return words;
}

Node *advisor_node(const Advisor *advisor, const char *mangled) {
    VEC_EACH (node, &advisor->graph->nodes)
        if (mangled && strcmp(node->mangled, mangled) == 0) return node;
    return NULL;
}

static bool is_plain(const Advisor *advisor, const TypeFacts *type) {
    const Declaration *declaration = &advisor->declaration;
    const Token *last = declaration->specifiers.end - 1;
    // The source may name it by a template's parameter or an alias.
    Token element = {.kind = TOKEN_NAME, .text = str_of(type->element ? type->element : "?")};
    return declaration->pointers.first < declaration->name || (type->bytes && !type->is_record) ||
           type_is_plain(advisor->code, &element) ||
           type_is_plain(advisor->code, last - token_is(last, "const"));
}

bool advisor_has_plain_type(const Advisor *advisor) {
    VEC_EACH (type, &advisor->instances)
        if (!is_plain(advisor, type)) return false;
    return true;
}

int64_t advisor_common_extent(const Advisor *advisor) {
    VEC_EACH (type, &advisor->instances)
        if (type->extent != advisor->finding->type.extent) return 0;
    return advisor->finding->type.extent;
}

const char *advisor_line(Advisor *advisor, const Location *location) {
    const char *own = advisor->finding->location.file;
    if (!location->file) return "an unknown line";
    if (own && strcmp(own, location->file) == 0)
        return arena_printf(advisor->arena, "line %d", location->line);
    return arena_printf(advisor->arena, "%s:%d", path_name(location->file), location->line);
}

Footprint advisor_footprint(const Advisor *advisor, int64_t added_shared) {
    Footprint footprint = kernel_footprint(advisor->kernel);
    footprint.shared_bytes = (footprint.shared_bytes > 0 ? footprint.shared_bytes : 0) +
                             advisor->block.dynamic_shared + added_shared;
    return footprint;
}

double advisor_occupancy(const Advisor *advisor, int registers, int64_t added_shared) {
    if (!advisor->arch) return -1;
    Footprint footprint = advisor_footprint(advisor, added_shared);
    footprint.registers = registers;
    return occupancy_of(advisor->arch, footprint, advisor->block.threads).fraction;
}

const char *occupancy_change(Arena *arena, double before, double after) {
    if (after >= before) return arena_printf(arena, "stays %s", format_percent(before).text);
    return arena_printf(arena, "falls from %s to %s", format_percent(before).text,
                        format_percent(after).text);
}

bool could_be_registers(const Finding *finding) {
    // Each element takes a register of its own, however small it is.
    int64_t unit =
        finding->type.element_bytes && finding->type.element_bytes < 4 ? finding->type.element_bytes : 4;
    return finding->size / unit <= ROOM_IN_REGISTERS;
}

static bool is_python(const Advisor *advisor) {
    return framework_compiles_python(advisor->kernel->framework);
}

static const FrameworkWords *words_of(const Advisor *advisor) {
    return framework_words(advisor->kernel->framework);
}

static const char *sources_in_words(Arena *arena, unsigned flags) {
    static const struct {
        unsigned flag;
        const char *words;
    } sources[] = {{ON_LOAD, "data loaded from memory"},
                   {ON_THREAD, "threadIdx"},
                   {ON_PARAMETER, "a kernel parameter"},
                   {ON_BLOCK, "blockIdx"}};
    // Nearly every load's address comes from a parameter and the block, which says nothing.
    if (flags & (ON_LOAD | ON_THREAD)) flags &= ~(unsigned)ON_BLOCK;
    if (flags & ON_LOAD) flags &= ~(unsigned)ON_PARAMETER;
    const char *words = NULL;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (flags & sources[i].flag)
            words = words ? arena_printf(arena, "%s and on %s", words, sources[i].words) : sources[i].words;
    return words;
}

static const char *why_rolled(Advisor *advisor, const RolledLoop *loop) {
    const char *sources = sources_in_words(advisor->arena, loop->bound_depends_on);
    switch (loop->reason) {
    case ROLLED_BLOCK_COPY: return "it is the compiler's own, for copying or clearing memory";
    case ROLLED_FOLLOWS_OUTER: return "its bound is the counter of an outer loop that stayed rolled";
    case ROLLED_TOO_LONG:
        return "its count is a constant, but the compiler judged the unrolled code too long";
    case ROLLED_PRAGMA: return "a '#pragma unroll' with a count keeps it from being unrolled in full";
    case ROLLED_NO_COUNT: return "it has no count, but runs until a condition holds";
    case ROLLED_RUN_TIME_BOUND: break;
    }
    return sources ? arena_printf(advisor->arena, "its bound is not a constant, but depends on %s", sources)
                   : "its bound is not a constant";
}

static const char *reason_for(Advisor *advisor, Cause cause) {
    const Finding *finding = advisor->finding;
    switch (cause) {
    case CAUSE_DYNAMIC_INDEX: return "its index is known only at run time";
    case CAUSE_NOT_UNROLLED: return "it is indexed by the counter of a loop that was not unrolled";
    case CAUSE_POINTER_SELECT:
        return is_python(advisor)
                   ? "one name stands for it or for another array, depending on values at run time"
                   : "a pointer chooses between it and something else at run time";
    case CAUSE_VOLATILE: return "it is volatile, so every access has to go to memory";
    case CAUSE_TYPE_PUNNING:
        return finding->is_dynamic ? "it is accessed as another type, at an index known only at run time"
                                   : "it is accessed as two types of different widths";
    case CAUSE_ADDRESS_ESCAPES:
        if (finding->callee)
            return arena_printf(advisor->arena, "its address is passed to '%s', which is not inlined",
                                finding->callee);
        return finding->is_indirect ? "its address is passed through a function pointer or a virtual call"
                                    : "its address is stored, or used as a number";
    default:
        return advisor->graph->nodes.items[0].unit->module.is_debug
                   ? arena_printf(advisor->arena, "%s keeps it there for the debugger",
                                  words_of(advisor)->debug)
                   : "the compiler kept it there, though every index is a constant";
    }
}

static void describe_variable(Advisor *advisor) {
    Finding *finding = advisor->finding;
    Arena *arena = advisor->arena;
    const char *size = arena_strdup(arena, format_bytes(finding->size).text);
    if (finding->type.name)
        size = arena_printf(arena, "%s, %s%s", finding->type.name, size,
                            finding->size >= 2 * finding->type.bytes ? " in several copies"
                            : finding->size < finding->type.bytes    ? " of it"
                                                                     : "");
    const char *title = finding->name                                              ? advisor->name
                        : finding->cause == CAUSE_PARAM_COPY                       ? "a parameter"
                        : advisor->graph->nodes.items[0].unit->variables.all.count ? "a temporary"
                                                                                   : "a variable";
    bool is_copy = finding->cause == CAUSE_PARAM_COPY;
    finding->subject =
        arena_printf(arena, "%s (%s) is %s local memory", title, size, is_copy ? "copied to" : "in");
    finding->reason = reason_for(advisor, is_copy ? finding->copy_cause : finding->cause);
    if (is_copy)
        advise_note(advisor,
                    "it is passed by value, and a parameter has no address of its own, so every thread "
                    "first copies all of it to its stack");
    if (finding->declaration.file && !location_same_line(&finding->declaration, &finding->location))
        advise_note(advisor, "%s is declared at %s", advisor->name,
                    advisor_line(advisor, &finding->declaration));
    if (finding->shares_with)
        advise_note(advisor, "it reuses the bytes of %s, so it adds nothing to the stack",
                    finding->shares_with);
}

static void note_index(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    const char *sources = sources_in_words(advisor->arena, finding->depends_on);
    if (!finding->is_dynamic) return;
    if (!location_same_line(&finding->indexed_at, &finding->location))
        advise_note(advisor, "it also has an index that is known only at run time, at %s",
                    advisor_line(advisor, &finding->indexed_at));
    const char *lead = arena_printf(
        advisor->arena, "%s%s %s%s", said_once(advisor, "registers cannot be indexed, and "),
        finding->name ? arena_printf(advisor->arena, "the index of %s", advisor->name) : "its index",
        sources ? "depends on " : "is no constant", sources ? sources : "");
    int64_t words = finding->size / 4;
    if (finding->index == INDEX_DIVERGENT && words > 1)
        advise_note(advisor, "%s; %sone access can touch %d cache lines", lead,
                    said_once(advisor, "it can differ between the lanes of a warp, so "),
                    words < WARP_SIZE ? (int)words : WARP_SIZE);
    else if (finding->index == INDEX_UNIFORM)
        advise_note(advisor, "%s; it is uniform%s", lead,
                    said_once(advisor,
                              ", the same across a warp, so accesses are coalesced, which is the mild case"));
}

static void note_loops(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    // While an index is dynamic, the loops do not matter.
    for (size_t i = 0; i < finding->loops.count && i < LINES_LISTED && !finding->is_dynamic; i++) {
        const RolledLoop *loop = &finding->loops.items[i];
        if (location_same_line(&loop->location, &finding->location))
            advise_note(advisor, "this loop stayed rolled because %s", why_rolled(advisor, loop));
        else if (i && loop->reason == loop[-1].reason)
            advise_note(advisor, "so did the loop at %s, which indexes it too",
                        advisor_line(advisor, &loop->location));
        else
            advise_note(advisor, "the loop at %s indexes it too, and stayed rolled because %s",
                        advisor_line(advisor, &loop->location), why_rolled(advisor, loop));
    }
    if (finding->cause == CAUSE_NOT_UNROLLED && finding->index != INDEX_UNKNOWN)
        advise_note(advisor,
                    finding->index == INDEX_UNIFORM
                        ? "the index is the same across a warp, so accesses are coalesced"
                        : "the index can differ between the lanes of a warp, which scatters the accesses");
}

static void note_keepers(Advisor *advisor) {
    const Locations *writes = &advisor->finding->kept_by;
    if (!writes->count || writes->items[0].is_library) return;
    const Location *first = &writes->items[0];
    const char *why =
        said_once(advisor, ": that only hides it. No other result depends on the variable, so it "
                           "becomes dead code, and the compiler drops it");
    if (writes->count == 1) {
        const char *code =
            first->text && first->length <= 60
                ? arena_printf(advisor->arena, " (%.*s)", first->length, first->written + first->column - 1)
                : "";
        advise_against(advisor, "deleting the write at %s%s%s", advisor_line(advisor, first), code, why);
        return;
    }
    Buffer list = {0};
    for (size_t i = 0; i < writes->count && i < LINES_LISTED; i++)
        buffer_printf(&list, "%s%s",
                      !i                       ? ""
                      : i + 1 == writes->count ? " and "
                                               : ", ",
                      advisor_line(advisor, &first[i]));
    advise_against(advisor, "deleting the writes at %s%s%s", list.data,
                   writes->count > LINES_LISTED ? " and the rest" : "", why);
    buffer_free(&list);
}

static void advise_variable(Advisor *advisor) {
    describe_variable(advisor);
    if (advisor->graph->nodes.items[0].unit->module.is_debug && !advisor->finding->is_dynamic) {
        advise_fix(advisor, "optimise", "%s without %s, which turns off unrolling and inlining",
                   advisor->kernel->framework ? "compile" : "build", words_of(advisor)->debug);
        return;
    }
    note_index(advisor);
    note_loops(advisor);
    (is_python(advisor) ? advise_python_fixes : advise_variable_fixes)(advisor);
    if (advisor->finding->is_moved) return;
    if (kernel_all_spill_stores(advisor->kernel) == 0 && advisor->kernel->registers > 0)
        advise_against(advisor, "%s or launch bounds: these are not spills",
                       is_python(advisor) ? "a cap on registers" : "-maxrregcount");
    note_keepers(advisor);
}

static void set_words(Advisor *advisor, const char *subject, const char *reason) {
    Finding *finding = advisor->finding;
    finding->subject =
        finding->size > 0 && finding->cause != CAUSE_RECURSION
            ? arena_printf(advisor->arena, "%s (%s)", subject, format_bytes(finding->size).text)
            : subject;
    finding->reason = reason;
}

static void advise_recursion(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    set_words(advisor, arena_printf(advisor->arena, "'%s' is recursive", finding->callee),
              "each level of calls takes a new frame, so the stack has no bound");
    if (finding->size > 0)
        advise_note(advisor,
                    "a level takes %s, so the default stack of %s holds %d of them; going deeper is an "
                    "illegal memory access",
                    format_bytes(finding->size).text, format_bytes(DEFAULT_STACK_BYTES).text,
                    (int)(DEFAULT_STACK_BYTES / finding->size));
    advise_note(advisor, "the stack that ptxas reports, even 0, leaves these frames out");
    advise_fix(advisor, "iterate",
               "rewrite it as a loop; if the depth has a small bound, a template on the depth lets "
               "every level be inlined");
    advise_fix(advisor, "stack-limit",
               "keep it, and allow for the depth with cudaDeviceSetLimit(cudaLimitStackSize, BYTES)");
    advise_against(advisor, "__forceinline__: a function cannot be inlined into itself");
}

static void advise_calls(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    set_words(advisor, "calls save registers on the stack",
              finding->is_indirect
                  ? "this call goes through a function pointer or is virtual, so it cannot be inlined"
              : finding->callee ? arena_printf(advisor->arena, "'%s' is not inlined", finding->callee)
                                : "a function is called that is not inlined");
    if (is_python(advisor)) {
        if (advisor->kernel->framework == FRAMEWORK_NUMBA)
            advise_fix(advisor, "forceinline",
                       "declare the function with cuda.jit(device=True, forceinline=True)");
        else
            advise_fix(advisor, "less-live", "keep fewer values live across the call");
        return;
    }
    if (finding->is_indirect)
        advise_fix(advisor, "direct-call",
                   "choose the function with a switch or a template parameter, so that each "
                   "call is direct and can be inlined");
    else
        advise_fix(advisor, "forceinline",
                   "define the callee where its caller sees it and mark it __forceinline__; "
                   "across files, link-time optimisation (-dlto) does the same");
    advise_against(advisor, "-maxrregcount: the calling convention, not a lack of registers, saves these");
}

static void advise_alloca(Advisor *advisor) {
    set_words(advisor,
              arena_printf(advisor->arena, "%s is in local memory",
                           advisor->finding->name ? advisor->name : "a buffer"),
              "alloca takes it from the stack at run time");
    advise_note(advisor,
                "the stack that ptxas reports leaves it out, and nothing checks it against the limit "
                "(cudaLimitStackSize, 1 KiB by default)");
    advise_fix(advisor, "fixed-size", "use an array of a fixed size, with the size as a template parameter");
    advise_fix(advisor, "workspace",
               "for large sizes, pass in a workspace in global memory, sized by the threads launched");
}

static void advise_argument_copy(Advisor *advisor) {
    set_words(advisor, "an argument is copied to local memory",
              "it is passed by value, and the callee needs its address");
    if (!advise_for_argument(advisor))
        advise_fix(advisor, "forceinline", "mark the function __forceinline__");
}

static void advise_unknown_code(Advisor *advisor) {
    set_words(advisor, "local memory that is not attributed",
              "without PTX, arrays, saved registers and scratch cannot be told apart");
    advise_built_moves(advisor);
    if (advisor->kernel->framework) {
        advise_fix(advisor, "give-source",
                   "%s, and run 'kernfit why' on the result; 'kernfit jit --remarks' says what it would move",
                   words_of(advisor)->for_ptx);
        return;
    }
    advise_fix(advisor, "give-source",
               "run 'kernfit why' on the source, or on a build that embeds PTX (-arch=%s does)",
               arch_name(advisor->kernel->arch, advisor->kernel->arch_suffix).text);
}

static void advise_finding(Advisor *advisor) {
    switch (advisor->finding->cause) {
    case CAUSE_PRINTF:
        set_words(advisor, "printf's arguments",
                  "harmless, as they go through the stack only when it prints");
        advise_fix(advisor, "none", "none is needed; to be rid of it, %s",
                   is_python(advisor) ? "print nothing from the kernel"
                                      : "leave printf out of release builds");
        break;
    case CAUSE_MATH_SLOW_PATH:
        set_words(advisor, "scratch for sin, cos or tan",
                  "harmless, as only huge arguments use it (above 105,615 for float, 2^31 for double)");
        advise_fix(advisor, "none", "none is needed%s",
                   is_python(advisor)
                       ? ""
                       : "; sinpi and cospi have no such path, nor have the less accurate __sinf and __cosf");
        break;
    case CAUSE_RECURSION: advise_recursion(advisor); break;
    case CAUSE_ALLOCA: advise_alloca(advisor); break;
    case CAUSE_CALL_FRAME: advise_calls(advisor); break;
    case CAUSE_SPILL: advise_spills(advisor); break;
    default:
        if (advisor->finding->frame_object != NONE)
            advise_variable(advisor);
        else if (advisor->finding->cause == CAUSE_PARAM_COPY)
            advise_argument_copy(advisor);
        else
            advise_unknown_code(advisor);
    }
}

static void add_flags(Code *code, const NvccCommand *command) {
    code->flags = command->flags;
    for (size_t i = 0; i < command->flags.count; i++) {
        Str folders = str_of(command->flags.items[i]), name = str_split(&folders, '=');
        if (str_in(name, "-I --include-path") && !folders.size && i + 1 < command->flags.count)
            folders = str_of(command->flags.items[++i]);
        else if (!str_in(name, "-I --include-path"))
            folders = str_starts_with(name, "-I") ? str_of(command->flags.items[i] + strlen("-I")) : (Str){0};
        while (folders.size) {
            Str folder = str_split(&folders, ',');
            VEC_PUSH(
                code->arena, &code->include_folders,
                nvcc_command_path(code->arena, command, arena_copy(code->arena, folder.data, folder.size)));
        }
    }
}

Code *advice_code(AdviceContext *context) {
    Code *code = &context->code;
    if (code->arena) return code;
    Unit *first = context->program->units.items[0];
    *code = (Code){.arena = &first->arena, .sources = context->sources};
    if (first->command) add_flags(code, first->command);
    VEC_EACH (unit, &context->program->units) {
        const NvccCommand *command = (*unit)->command;
        if (command) code_file(code, nvcc_command_path(code->arena, command, command->source));
        VEC_EACH (file, &(*unit)->module.files)
            code_file(code, ptx_file_path(code->arena, &(*unit)->module, file->number));
    }
    return code;
}

static void find_instances(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    advisor->instances.count = 0;
    VEC_PUSH(advisor->arena, &advisor->instances, finding->type);
    if (!advisor->declaration.name) return;
    VEC_EACH (unit, &advisor->context->program->units)
        VEC_EACH (variable, &(*unit)->variables.all) {
            if (variable->line != finding->declaration.line || strcmp(variable->name, finding->name) != 0)
                continue;
            Location location = source_location(advisor->context->sources, variable->file, variable->line);
            if (location_same_line(&location, &finding->declaration))
                VEC_PUSH(advisor->arena, &advisor->instances, variable->type);
        }
}

void advice_write(AdviceContext *context, Graph *graph, Explanation *explanation) {
    if (!explanation->findings.count) return;
    Advisor advisor = {.arena = graph->arena,
                       .context = context,
                       .code = advice_code(context),
                       .graph = graph,
                       .explanation = explanation,
                       .kernel = &explanation->kernel,
                       .arch = arch_by_number(explanation->kernel.arch)};
    if (!is_python(&advisor)) advisor.function = function_find(advisor.code, &explanation->location);
    advisor.block = block_find(context->options, graph, advisor.code, &advisor.function);
    explanation->block = advisor.block.threads;
    VEC_EACH (finding, &explanation->findings) {
        if (finding->subject) continue;
        finding->notes.count = finding->will_not_help.count = finding->fixes.count = 0;
        advisor.finding = finding;
        advisor.name = finding->name ? arena_printf(advisor.arena, "'%s'", finding->name) : "it";
        if (!is_python(&advisor))
            advisor.declaration = declaration_find(advisor.code, &finding->declaration, finding->name);
        find_instances(&advisor);
        advise_finding(&advisor);
    }
}
