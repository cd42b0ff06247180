#include "commands/jit/decisions.h"

#include "base/file.h"
#include "base/output.h"
#include "optimize/decisions_file.h"
#include "optimize/remarks.h"
#include "runtime/jit/protocol.h"

#include <stdlib.h>
#include <sys/stat.h>

// Takes over `kernels`.
static json_t *document_with(json_t *kernels) {
    json_t *document = json_document();
    json_object_set_new(document, "kernels", kernels);
    json_set_text(document, "passed_through", NULL);
    json_set_array(document, "compiles");
    return document;
}

bool decisions_start(Arena *arena, const StringVec *command, const char **path, Error *error) {
    StringVec uses = {0};
    arguments_add_paths(arena, command, &uses);
    if (!outputs_check(arena, &(Output){"--json-out", *path, OUTPUT_JSON}, 1, &uses, error)) return false;
    // A stream gets a document for each module. A file is whole from the start.
    struct stat status;
    if (file_standard_stream(*path) >= 0 || (stat(*path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    if (!decisions_save(arena, document_with(json_array()), *path, error)) return false;
    *path = path_resolved(arena, *path);
    return true;
}

static json_t *with_module(json_t *object, const char *name) {
    json_set_text(object, "source", name);
    json_set_text(object, "output", name);
    return object;
}

static void save(Arena *arena, Str image, json_t *kernels, const char *path) {
    const char *name = arena_printf(arena, "jit:%016llx", (unsigned long long)str_hash(image));
    json_t *document = document_with(json_incref(kernels)), *kernel = NULL,
           *compile = with_module(json_object(), name);
    size_t index = 0;
    json_array_foreach (kernels, index, kernel) with_module(kernel, name);
    json_set_text(compile, "passed_through", NULL);
    json_array_append_new(json_object_get(document, "compiles"), compile);
    Error error;
    if (!decisions_save(arena, document, path, &error)) note("%s", error.message);
}

void decisions_report(Arena *arena, Str image, Str manifest) {
    const char *remarks = getenv(JIT_REMARKS_VARIABLE), *path = getenv(JIT_JSON_VARIABLE);
    json_t *kernels = json_loadb(manifest.data, manifest.size, 0, NULL);
    if (kernels && remarks && *remarks) remarks_print(arena, kernels);
    if (kernels && path && *path) save(arena, image, kernels, path);
    json_decref(kernels);
}
