// Sources and PTX have no figures until the toolkit has compiled them.
#include "inventory/collect.h"
#include "toolchain/compile.h"
#include "toolchain/locate.h"
#include "toolchain/nvcc_command.h"

static void add_arch(Arena *arena, StringVec *archs, int arch, char suffix) {
    VEC_PUSH(arena, archs, arena_strdup(arena, arch_name(arch, suffix).text));
}

// `ptx` is what is to be assembled, or NULL for source, which compiles for anything.
static StringVec selected_archs(Arena *arena, const Selection *selection, const Image *ptx) {
    StringVec archs = {0};
    char suffix = (char)(ptx ? ptx->suffix : 0);
    VEC_EACH (wanted, &selection->archs)
        add_arch(arena, &archs, wanted->arch, (char)(wanted->suffix ? wanted->suffix : suffix));
    if (!archs.count && selection->gpu_arch) add_arch(arena, &archs, selection->gpu_arch, suffix);
    return archs;
}

static void collect_compiled(Inventory *inventory, const char *path, bool done, const Compiled *compiled,
                             const Error *error) {
    if (done)
        collect_binary(inventory, path, &(Mapping){.bytes = compiled->code}, compiled->log);
    else
        collect_problem(inventory, "%s: %s\n%.*s", path, error->message, STR_ARG(compiled->log));
}

void collect_source(Inventory *inventory, const char *path) {
    Arena scratch = {0};
    const StringVec *flags = &inventory->options->compiler_flags;
    StringVec archs = selected_archs(&scratch, &inventory->options->selection, NULL);
    LocalGpu gpu;
    bool is_unchosen = !archs.count && !nvcc_flags_name_arch(flags),
         has_gpu = is_unchosen && locate_gpu(&gpu);
    if (has_gpu) add_arch(&scratch, &archs, gpu.arch, 0);

    StringVec all_flags = {0};
    VEC_EACH (flag, flags) VEC_PUSH(&scratch, &all_flags, *flag);
    if (inventory->options->wants_sources) VEC_PUSH(&scratch, &all_flags, "-lineinfo");

    Compiled compiled;
    Error error;
    bool done = compile_source(&scratch, path, &archs, &all_flags, &compiled, &error);
    if (done && is_unchosen)
        collect_note(inventory, "%s: compiled for %s; --arch chooses another", path,
                     has_gpu ? "this machine's GPU" : "nvcc's default architecture");
    collect_compiled(inventory, path, done, &compiled, &error);
    arena_free(&scratch);
}

void collect_ptx_for(Inventory *inventory, const char *path, Str ptx, const char *arch,
                     const StringVec *flags) {
    Arena scratch = {0};
    Compiled compiled;
    Error error;
    bool done = compile_ptx(&scratch, path, ptx, arch, flags, &compiled, &error);
    if (!done)
        error_set(&error, "PTX has no figures until it is compiled for %s (--arch chooses another): %s", arch,
                  error.message);
    collect_compiled(inventory, path, done, &compiled, &error);
    arena_free(&scratch);
}

void collect_ptx(Inventory *inventory, const char *path, Str ptx, const StringVec *flags) {
    Image target;
    if (!ptx_target(ptx, &target)) {
        collect_problem(inventory,
                        "%s: corrupt: PTX starts with .version and .target lines, and this does not", path);
        return;
    }
    Arena scratch = {0};
    StringVec archs = selected_archs(&scratch, &inventory->options->selection, &target);
    if (!archs.count) add_arch(&scratch, &archs, target.arch, target.suffix);
    VEC_EACH (arch, &archs) collect_ptx_for(inventory, path, ptx, *arch, flags);
    arena_free(&scratch);
}
