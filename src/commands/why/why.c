#include "commands/why/why.h"

#include "base/buffer.h"
#include "base/file.h"
#include "binary/container.h"
#include "binary/kernel_name.h"
#include "binary/zip.h"
#include "commands/why/from_code.h"
#include "commands/why/from_source.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { NAMES_SUGGESTED = 5, NAME_WIDTH = 60 };

// Explains compiled input at once, and collects sources so that they can be compiled together.
static void add_input(Inquiry *inquiry, const char *path, StringVec *sources) {
    struct stat status;
    Mapping file;
    Error error;
    bool is_read =
        (stat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
         FAIL(&error, "%s is a folder; for a whole project, give its build folder with -p", path)) &&
        mapping_open(inquiry->arena, path, &file, &error);
    if (!is_read) {
        inquiry_fail(inquiry, (Str){0}, &error);
        return;
    }
    bool is_compiled = container_has_magic(file.bytes) || zip_has_magic(file.bytes);
    bool is_source = !is_compiled && path_has_extension(path, ".cu .cuh .cpp .cc .cxx .c .h .hpp");
    FileKind kind = is_compiled ? FILE_BUILT : is_source ? FILE_SOURCE : FILE_TEXT;
    if (!file_check_size(path, kind, file.bytes.size, &error)) {
        inquiry_fail(inquiry, (Str){0}, &error);
    } else if (is_source) {
        VEC_PUSH(inquiry->arena, sources, path);
    } else if (is_compiled) {
        explain_binary(inquiry, path, &file);
    } else if (source_is_python(path)) {
        error_set(&error, "%s: " PYTHON_IS_NO_INPUT, path);
        inquiry_fail(inquiry, (Str){0}, &error);
    } else if (path_has_extension(path, ".ptx") || str_contains(file.bytes, ".version")) {
        explain_ptx(inquiry, path, file.bytes);
    } else {
        error_set(&error, "%s is not CUDA source (.cu), PTX or a binary", path);
        inquiry_fail(inquiry, (Str){0}, &error);
    }
    mapping_close(&file);
}

static int compare_nearness(const void *left, const void *right, void *pattern) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    size_t first = str_distance(kernel_name_bare(a), str_of(pattern)),
           second = str_distance(kernel_name_bare(b), str_of(pattern));
    return first != second ? (first > second) - (first < second) : strcmp(a, b);
}

static void fail_for_pattern(Inquiry *inquiry, const char *pattern) {
    StringVec *names = &inquiry->results.all_names, shown = {0};
    qsort_r(names->items, names->count, sizeof *names->items, compare_nearness, (void *)pattern);
    Buffer list = {0};
    for (size_t i = 0; i < names->count && shown.count < NAMES_SUGGESTED; i++) {
        Str bare = kernel_name_bare(names->items[i]);
        size_t known = shown.count;
        strings_add_once(
            inquiry->arena, &shown,
            kernel_name_fit(inquiry->arena, arena_copy(inquiry->arena, bare.data, bare.size), NAME_WIDTH));
        if (shown.count > known) buffer_printf(&list, "%s%s", known ? ", " : "", shown.items[known]);
    }
    Error error;
    error_set(&error, "no kernel matches '%s'; the nearest %s %s", pattern,
              shown.count > 1 ? "names are" : "name is", list.data);
    inquiry_fail(inquiry, (Str){0}, &error);
    buffer_free(&list);
}

static void check_patterns(Inquiry *inquiry) {
    VEC_EACH (pattern, &inquiry->options->patterns) {
        bool is_matched = false;
        VEC_EACH (explanation, &inquiry->results.kernels)
            is_matched |= kernel_name_matches(*pattern, explanation->name, explanation->kernel.mangled);
        if (!is_matched && inquiry->results.all_names.count) fail_for_pattern(inquiry, *pattern);
    }
}

static int compare_explanations(const void *left, const void *right) {
    const Explanation *a = left, *b = right;
    if (!a->kernel.refusal != !b->kernel.refusal) return a->kernel.refusal ? -1 : 1;
    if (a->cost != b->cost) return a->cost < b->cost ? 1 : -1;
    if (a->stack_bytes != b->stack_bytes) return a->stack_bytes < b->stack_bytes ? 1 : -1;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->input, b->input);
}

Explanations why_explain(Arena *arena, const WhyOptions *options, const StringVec *paths) {
    Inquiry inquiry = {.options = options, .arena = arena, .sources.arena = arena};
    StringVec sources = {0};
    for (size_t i = 0; !options->build && i < paths->count; i++)
        add_input(&inquiry, paths->items[i], &sources);
    if (options->tries && !options->build && !sources.count && inquiry.results.kernels.count)
        inquiry_note(&inquiry, "--try needs the source, so nothing was tried");
    if (options->build || sources.count) explain_sources(&inquiry, options->build ? paths : &sources);
    check_patterns(&inquiry);
    Explanations *results = &inquiry.results;
    if (results->kernels.count)
        qsort(results->kernels.items, results->kernels.count, sizeof(Explanation), compare_explanations);
    if (!results->all_names.count && !results->failures.count) {
        Error error;
        error_set(&error,
                  "%s has no kernel; a template needs an instance, so ask about a file that launches it",
                  paths->count ? paths->items[0] : options->build);
        inquiry_fail(&inquiry, (Str){0}, &error);
    }
    return *results;
}
