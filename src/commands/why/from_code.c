#include "commands/why/from_code.h"

#include "binary/container.h"
#include "binary/variant_name.h"
#include "commands/why/program.h"
#include "toolchain/locate.h"

static void explain_unit(Inquiry *inquiry, Unit *unit) {
    Program program = {.code = &unit->code};
    VEC_PUSH(&unit->arena, &program.units, unit);
    program_explain(inquiry, &program);
}

static void assemble_and_explain(Inquiry *inquiry, Unit *unit, Str ptx) {
    Error error;
    bool is_parsed = unit_set_ptx(unit, ptx, &error);
    int number = 0;
    char suffix = 0;
    if (is_parsed && !unit->arch && arch_parse_name(unit->module.target, &number, &suffix))
        unit->arch = arena_strdup(&unit->arena, arch_name(number, suffix).text);
    if (is_parsed && !unit->arch)
        is_parsed = FAIL(&error, "%s names no .target; choose one with --arch", unit->input);
    if (is_parsed && unit_assemble(unit, ptx, NULL, &unit->code, &error))
        explain_unit(inquiry, unit);
    else
        inquiry_fail(inquiry, unit->complaint, &error);
}

void explain_ptx(Inquiry *inquiry, const char *path, Str text) {
    Unit unit = {.input = path, .arch = inquiry->options->arch, .ptxas_flags = inquiry->options->flags};
    assemble_and_explain(inquiry, &unit, text);
    arena_free(&unit.arena);
}

typedef struct {
    Inquiry *inquiry;
    const Container *container;
    Unpacker unpacker;
    int arch;
} Reader;

static CodeRange fatbin_of(const Reader *reader, const DeviceCode *code) {
    const DeviceCodeVec *all = &reader->container->codes;
    CodeRange range = {code, code};
    while (range.first > all->items && range.first[-1].fatbin == code->fatbin) range.first--;
    while (range.end < all->items + all->count && range.end->fatbin == code->fatbin) range.end++;
    return range;
}

// The PTX that a cubin was most likely made from; for other code, what the driver would take from its fatbin.
static const DeviceCode *ptx_beside(const Reader *reader, const DeviceCode *code) {
    CodeRange fatbin = fatbin_of(reader, code);
    for (const DeviceCode *ptx = fatbin.first; code->kind == CODE_CUBIN && ptx != fatbin.end; ptx++)
        if (ptx->kind == CODE_PTX && ptx->arch == code->arch && ptx->arch_suffix == code->arch_suffix)
            return ptx;
    return device_code_best(fatbin, CODE_PTX, code->superseded, reader->arch);
}

static bool is_wanted_cubin(const Reader *reader, const DeviceCode *code) {
    return code->kind == CODE_CUBIN && code->arch == reader->arch && !code->superseded;
}

static bool unpack(Reader *reader, const DeviceCode *code, Str *bytes, Error *error) {
    Error problem;
    return device_code_unpack(code, &reader->unpacker, bytes, &problem) ||
           FAIL(error, "%s: %s", code->file, problem.message);
}

static bool has_stack(const Cubin *cubin) {
    VEC_EACH (kernel, &cubin->kernels)
        if (kernel->stack_bytes != 0 || kernel->provisional) return true;
    return false;
}

static bool add_ptx(Reader *reader, const DeviceCode *code, Unit *unit, Error *error) {
    Str bytes;
    return unpack(reader, code, &bytes, error) && unit_set_ptx(unit, bytes, error);
}

// The device link drops the PTX, but the fatbins from before it are still in the file.
static void explain_linked(Reader *reader, Unit *linked) {
    Program all = {.code = &linked->code};
    VEC_EACH (code, &reader->container->codes) {
        if (!code->superseded || code != ptx_beside(reader, code)) continue;
        Unit *unit = ARENA_NEW(&linked->arena, Unit);
        *unit = (Unit){.input = linked->input, .arch = linked->arch, .manifest = linked->manifest};
        Error error;
        if (add_ptx(reader, code, unit, &error))
            VEC_PUSH(&linked->arena, &all.units, unit);
        else
            arena_free(&unit->arena);
    }
    bool is_covered = all.units.count > 0;
    VEC_EACH (kernel, &linked->code.cubin.kernels) {
        size_t homes = 0;
        VEC_EACH (unit, &all.units) homes += unit_function(*unit, str_of(kernel->mangled)) != NULL;
        is_covered &= homes > 0 || is_variant_name(kernel->mangled);
    }
    for (size_t i = 0; is_covered && i < all.units.count; i++) {
        Unit *first = all.units.items[i];
        all.units.items[i] = all.units.items[0];
        all.units.items[0] = first;
        program_explain(reader->inquiry, &all);
    }
    if (!is_covered) explain_unit(reader->inquiry, linked);
    VEC_EACH (unit, &all.units) arena_free(&(*unit)->arena);
}

static void explain_code(Reader *reader, const DeviceCode *code) {
    Unit unit = {.input = code->file,
                 .manifest = &reader->container->manifest,
                 .framework = code->framework,
                 .ptx_arch = code->kind == CODE_PTX ? code->arch : 0};
    unit.arch = arena_strdup(&unit.arena, arch_name(reader->arch, code->arch_suffix).text);
    // CuPy compiles a temporary file, and can keep a copy beside the result.
    if (code->framework == FRAMEWORK_CUPY)
        source_add_copy(&reader->inquiry->sources, arena_printf(&unit.arena, "%s.cu", code->file));
    const DeviceCode *ptx = ptx_beside(reader, code);
    Str bytes;
    Error error;
    if (!unpack(reader, code, &bytes, &error) ||
        (code->kind == CODE_CUBIN && !unit_set_code(&unit, bytes, &error))) {
        inquiry_fail(reader->inquiry, (Str){0}, &error);
    } else if (code->kind == CODE_PTX) {
        assemble_and_explain(reader->inquiry, &unit, bytes);
    } else if (!has_stack(&unit.code.cubin)) {
        explain_unit(reader->inquiry, &unit);
    } else if (!ptx) {
        explain_linked(reader, &unit);
    } else {
        if (!add_ptx(reader, ptx, &unit, &error)) inquiry_note(reader->inquiry, "%s", error.message);
        explain_unit(reader->inquiry, &unit);
    }
    arena_free(&unit.arena);
}

static void choose_arch(Reader *reader, const char *path) {
    const char *asked = reader->inquiry->options->arch;
    if (asked && arch_parse_name(str_of(asked), &reader->arch, NULL)) return;
    const DeviceCodeVec *codes = &reader->container->codes;
    CodeRange all = {codes->items, codes->items + codes->count};
    const DeviceCode *newest = device_code_best(all, CODE_CUBIN, false, 0);
    if (!newest) newest = device_code_best(all, CODE_PTX, false, 0);
    reader->arch = newest ? newest->arch : 0;
    bool has_several = false;
    VEC_EACH (code, &reader->container->codes)
        has_several |= code->kind == CODE_CUBIN && code->arch != reader->arch;
    if (!has_several) return;
    LocalGpu gpu;
    const DeviceCode *runnable = locate_gpu(&gpu) ? device_code_best(all, CODE_CUBIN, false, gpu.arch) : NULL;
    if (runnable) reader->arch = runnable->arch;
    inquiry_note(reader->inquiry,
                 "%s holds several architectures; this is for %s, and --arch chooses another", path,
                 arch_name(reader->arch, 0).text);
}

static bool explain_container(Reader *reader, const char *path, Error *error) {
    choose_arch(reader, path);
    bool *has_cubin = ARENA_ARRAY(reader->inquiry->arena, bool, reader->container->fatbin_count + 1),
         is_any = false;
    VEC_EACH (code, &reader->container->codes) has_cubin[code->fatbin] |= is_wanted_cubin(reader, code);
    StringVec archs = {0};
    VEC_EACH (code, &reader->container->codes) {
        strings_add_once(
            reader->inquiry->arena, &archs,
            code->kind == CODE_LTO
                ? "LTO IR"
                : arena_strdup(reader->inquiry->arena, arch_name(code->arch, code->arch_suffix).text));
        bool is_wanted_ptx = code->kind == CODE_PTX && !has_cubin[code->fatbin] && !code->superseded &&
                             code == ptx_beside(reader, code);
        if (!is_wanted_ptx && !is_wanted_cubin(reader, code)) continue;
        explain_code(reader, code);
        is_any = true;
    }
    const char *list = "";
    VEC_EACH (arch, &archs)
        list = arena_printf(reader->inquiry->arena, "%s%s%s", list, *list ? ", " : "", *arch);
    return is_any || FAIL(error, "%s has no code for %s; it has %s", path,
                          reader->arch ? arch_name(reader->arch, 0).text : "any GPU", list);
}

void explain_binary(Inquiry *inquiry, const char *path, const Mapping *file) {
    Container container = container_read(inquiry->arena, path, file->bytes);
    Reader reader = {.inquiry = inquiry, .container = &container};
    Error error;
    VEC_EACH (problem, &container.problems) {
        error_set(&error, "%s", *problem);
        inquiry_fail(inquiry, (Str){0}, &error);
    }
    bool is_sound =
        container.codes.count
            ? explain_container(&reader, path, &error)
            : container.problems.count || FAIL(&error, "%s: %s", path, container_why_empty(file->bytes));
    if (!is_sound) inquiry_fail(inquiry, (Str){0}, &error);
    unpacker_free(&reader.unpacker);
    container_close(&container);
}
