// The manifest's reader, and what the commands do with its entries.
#include "fuzz.h"

#include "binary/manifest_reader.h"

// The kernel as a cubin would give it, with all of the entry's variants or without the last.
static Kernel kernel_of(Arena *arena, const ManifestEntry *entry, bool lacks_one) {
    Kernel kernel = kernel_named(entry->mangled);
    kernel.arch = entry->arch;
    kernel.registers = 32;
    kernel.stack_bytes = kernel.frame_bytes = 64;
    kernel.shared_bytes = 0;
    kernel.is_from_ptx = lacks_one;
    KernelVec cubin = {0};
    VEC_PUSH(arena, &cubin, kernel);
    for (size_t i = 0; i + lacks_one < entry->variants.count; i++) {
        VEC_PUSH(arena, &cubin, kernel);
        cubin.items[i + 1].mangled = entry->variants.items[i].symbol;
    }
    kernels_adopt_variants(arena, &cubin);
    return cubin.count ? cubin.items[0] : kernel;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Manifest manifest = {0};
    Error error;
    if (!manifest_read(&arena, "input", (Str){(const char *)data, size}, &manifest, &error))
        require(str_starts_with(str_of(error.message), "corrupt") ||
                str_starts_with(str_of(error.message), "unsupported"));
    KernelVec kernels = {0};
    for (size_t i = 0; i < 2 * manifest.entries.count; i++) {
        Kernel kernel = kernel_of(&arena, &manifest.entries.items[i / 2], i % 2);
        const ManifestEntry *entry = manifest_find(&manifest, "input", &kernel, kernel.arch);
        if (entry) kernel_take_manifest(&arena, &kernel, &entry->objects, &entry->variants);
        VEC_PUSH(&arena, &kernels, kernel);
    }
    use_kernels(&arena, &kernels);
    arena_free(&arena);
    return 0;
}
