#include "commands/nvcc/host_code.h"

#include "base/file.h"
#include "commands/nvcc/runtime_code.h"
#include "optimize/manifest.h"
#include "optimize/table_writer.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

static const char glue[] = {
#include "embedded/glue.cuh.inc"
};

// The runtime was compiled for the processor that kernfit runs on. A cross build gets only originals.
#if defined(__x86_64__)
#define SAME_PROCESSOR "defined(__x86_64__)"
#elif defined(__aarch64__)
#define SAME_PROCESSOR "defined(__aarch64__)"
#else
#define SAME_PROCESSOR "0"
#endif

// As 64-bit numbers, filled up with at least one NUL.
static void write_words(Buffer *out, Str bytes, const char *line_start, const char *line_end) {
    enum { WORDS_A_LINE = 8 };
    size_t count = bytes.size / sizeof(uint64_t) + 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        size_t left = bytes.size - i * sizeof word;
        memcpy(&word, bytes.data + i * sizeof word, left < sizeof word ? left : sizeof word);
        bool ends_line = i + 1 == count || (i + 1) % WORDS_A_LINE == 0;
        buffer_printf(out, "%s0x%" PRIx64 "%s", i % WORDS_A_LINE ? "," : line_start, word,
                      ends_line ? line_end : "");
    }
}

// `section` is its name and flags.
static void write_section(Buffer *out, const char *section, Str text) {
    buffer_printf(out, "__asm__(\".pushsection %s,%%progbits\\n\"\n", section);
    write_words(out, text, "\".quad ", "\\n\"\n");
    buffer_puts(out, "\".popsection\\n\");\n");
}

// The section is not loaded. A linker joins those of its objects, each a document that ends in NUL.
static void write_manifest(json_t *kernels, Buffer *out) {
    json_t *document = json_document();
    json_object_set(document, "kernels", kernels);
    char *text = json_dumps(document, JSON_COMPACT);
    write_section(out, MANIFEST_SECTION ",\\\"\\\"", str_of(text ? text : ""));
    free(text);
    json_decref(document);
}

// nvlink removes kernels that no host object names. nvcc names a C++ kernel by a pattern that covers its
// variants too, but an extern "C" one exactly.
static void write_link_patterns(const json_t *kernels, Buffer *out) {
    size_t k = 0, v = 0;
    json_t *kernel = NULL, *variant = NULL;
    json_array_foreach (kernels, k, kernel) {
        json_array_foreach (json_object_get(kernel, "variants"), v, variant) {
            Str symbol = str_of(json_string_value(json_object_get(variant, "symbol")));
            if (!str_starts_with(symbol, "_Z")) write_section(out, ".nvHRKE,\\\"a\\\"", symbol);
        }
    }
}

// The runtime is in AT&T syntax, and what follows it may be in Intel's. No macro tells of -masm=intel, so the
// assembler is asked: only there is `push 1` two bytes. Clang's cannot be asked, and goes back by itself.
static const char enter_syntax[] =
    "#if defined(__x86_64__) && !defined(__clang__)\n"
    "\".pushsection .kernfit.syntax,\\\"e\\\"\\n.set .Lkernfit.start, .\\npush 1\\n\"\n"
    "\".set .Lkernfit.is_intel, . - .Lkernfit.start == 2\\n.popsection\\n\"\n"
    "#endif\n"
    "#ifdef __x86_64__\n"
    "\".att_syntax\\n\"\n"
    "#endif\n";
static const char leave_syntax[] = "#if defined(__x86_64__) && !defined(__clang__)\n"
                                   "\".if .Lkernfit.is_intel\\n.intel_syntax noprefix\\n.endif\\n\"\n"
                                   "#endif\n";

static void write_runtime(Arena *arena, Buffer *out) {
    buffer_printf(out, "__asm__(\n%s", enter_syntax);
    for (Str rest = runtime_assembly(arena); rest.size;) {
        Str line = str_split(&rest, '\n');
        buffer_puts(out, "\"");
        for (size_t i = 0; i < line.size; i++) {
            if (strchr("\"\\?", line.data[i])) buffer_puts(out, "\\");
            buffer_add(out, (Str){line.data + i, 1});
        }
        buffer_puts(out, "\\n\"\n");
    }
    buffer_printf(out, "%s);\n", leave_syntax);
}

static void write_glue(Arena *arena, Buffer *out) {
    buffer_printf(out, "#define __KERNFIT_SYMBOL(__name) \"%s\"\n%s",
                  runtime_symbol(arena, str_of("\" #__name \"")), glue);
}

void host_code_write(Arena *arena, json_t *kernels, HostSource source, Buffer *out) {
    Str table = table_write(arena, kernels);
    if (!json_array_size(kernels) && !source.uses_kernel_pointers) return;
    // As a system header, it is exempt from whatever warnings the user has turned into errors.
    buffer_puts(out, "\n#pragma GCC system_header\n");
    if (json_array_size(kernels)) write_manifest(kernels, out);
    if (!table.size && !source.uses_kernel_pointers) return;
    buffer_puts(out, "#if " SAME_PROCESSOR "\n");
    if (table.size) {
        buffer_puts(out,
                    "#define __KERNFIT_HAS_TABLE\nstatic const unsigned long long __kernfit_table[] = {\n");
        write_words(out, table, "", ",\n");
        buffer_puts(out, "};\n");
        write_link_patterns(kernels, out);
        write_runtime(arena, out);
    }
    if (source.is_per_thread) buffer_puts(out, "#define __KERNFIT_IS_PER_THREAD\n");
    write_glue(arena, out);
    buffer_puts(out, "#endif\n");
}

// Whether it names a call that the glue takes over.
static bool names_glued_call(Str line) {
    static const char *const calls[] = {"cudaLaunchKernel",     "cudaFuncGetAttributes",
                                        "cudaFuncSetAttribute", "cudaFuncSetCacheConfig",
                                        "cudaGetFuncBySymbol",  "cudaOccupancyMax"};
    if (!str_contains(line, "cuda")) return false;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (str_contains(line, calls[i])) return true;
    return false;
}

// CUDA's own headers define and wrap those calls in every file.
static bool has_own_glued_call(Str code) {
    bool is_cudas_header = false;
    while (code.size) {
        Str line = str_split(&code, '\n');
        if (str_starts_with(line, "# ") && str_contains(line, "\"")) {
            str_split(&line, '"');
            Str path = str_split(&line, '"');
            is_cudas_header = str_ends_with(path, "/cuda_runtime.h") ||
                              str_ends_with(path, "_runtime_api.h") ||
                              str_ends_with(path, "/device_functions.h");
        } else if (!is_cudas_header && names_glued_call(line)) {
            return true;
        }
    }
    return false;
}

// For tmpxft_0000a4_00000000-3_app.fatbin.c it is tmpxft_0000a4_00000000-6_app.cudafe1.cpp, and with --keep
// perhaps app.compute_90.cudafe1.cpp. Taking another source's by mistake can cost only the variants.
HostSource host_code_read(Arena *arena, const char *generated_path) {
    Str name = str_of(path_name(generated_path));
    if (str_starts_with(name, "tmpxft_")) str_split(&name, '-'), str_split(&name, '_');
    Str stem = str_split(&name, '.');
    const char *folder = path_folder(arena, generated_path),
               *wanted = arena_printf(arena, "%.*s.", STR_ARG(stem));
    DIR *entries = opendir(folder);
    HostSource source = {0};
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *match = strstr(entry->d_name, wanted);
        Str code;
        if (!match || (match != entry->d_name && match[-1] != '_') ||
            !str_ends_with(str_of(entry->d_name), ".cudafe1.cpp") ||
            !file_read(arena, arena_printf(arena, "%s/%s", folder, entry->d_name), &code, &(Error){0}))
            continue;
        source.uses_kernel_pointers |= has_own_glued_call(code);
        source.is_per_thread |= str_contains(code, "static inline cudaError_t cudaLaunchKernel(");
    }
    if (entries) closedir(entries);
    return source;
}
