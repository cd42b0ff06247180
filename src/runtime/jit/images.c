#include "runtime/jit/images.h"

#include "runtime/driver.h"
#include "runtime/jit/code.h"
#include "runtime/jit/hooks.h"
#include "runtime/jit/results.h"
#include "runtime/settings.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

// The images whose variants take a variable never to change, and the variables whose address the program has.
static Image *trusting_images;
static void *exposed_names;
static bool has_lost_name;
static pthread_mutex_t variables_lock = PTHREAD_MUTEX_INITIALIZER;

// The wall time, the two logs with their sizes, the context's target, the fallback, and a verbose log.
static bool is_idle_option(int id) {
    return (id >= 2 && id <= 6) || id == 8 || id == 10 || id == 12;
}

static JitFacts facts_of(JitOptions options) {
    JitFacts facts = {0};
    for (unsigned i = 0; i < options.count; i++) {
        if (is_idle_option(options.ids[i]) || facts.option_count++ >= MOST_JIT_OPTIONS) continue;
        facts.options[facts.option_count - 1].id = options.ids[i];
        facts.options[facts.option_count - 1].value = (int32_t)(uintptr_t)options.values[i];
    }
    return facts;
}

Image *image_new(const void *code, JitOptions options) {
    Str cubin = code_as_cubin(code), ptx = code_as_ptx(code), bytes = cubin.size ? cubin : ptx;
    if (cubin.size ? !code_has_stack(cubin) : !ptx.size || !strstr(ptx.data, ".local")) return NULL;
    Image *image = calloc(1, sizeof *image);
    char *copy = image ? calloc(1, bytes.size + 1) : NULL;
    if (!copy) {
        free(image);
        return NULL;
    }
    image->code = memcpy(copy, bytes.data, bytes.size);
    image->size = bytes.size;
    if (!cubin.size) image->facts = facts_of(options);
    pthread_mutex_init(&image->lock, NULL);
    return image;
}

void image_free(Image *image) {
    pthread_mutex_lock(&variables_lock);
    Image **place = &trusting_images;
    while (*place && *place != image) place = &(*place)->next;
    if (*place) *place = image->next;
    pthread_mutex_unlock(&variables_lock);
    if (image->variants) REAL(cuLibraryUnload)(image->variants);
    pthread_mutex_destroy(&image->lock);
    record_free(&image->result);
    free(image->code);
    free(image);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static void retire_if_exposed(Image *image) {
    Str names = image->result.parts[RESULT_VARIABLES];
    for (const char *name = names.data; !image->is_retired && name < names.data + names.size;
         name += strlen(name) + 1) {
        if (!has_lost_name && !tfind(name, &exposed_names, compare_names)) continue;
        image->is_retired = true;
        if (settings_get()->is_verbose)
            fprintf(stderr, "kernfit: the program can write to %s, so its module runs the originals\n", name);
    }
}

void images_expose_variable(const char *name) {
    pthread_mutex_lock(&variables_lock);
    if (!tfind(name, &exposed_names, compare_names)) {
        char *copy = strdup(name);
        if (!copy || !tsearch(copy, &exposed_names, compare_names)) {
            has_lost_name = true;
            free(copy);
        }
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the tree holds it
        for (Image *image = trusting_images; image; image = image->next) retire_if_exposed(image);
    }
    pthread_mutex_unlock(&variables_lock);
}

static bool find_device(int *device, int *arch) {
    int major = 0, minor = 0;
    if (cuda.cuCtxGetDevice(device) || cuda.cuDeviceGetAttribute(&major, CU_DEVICE_MAJOR, *device) ||
        cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_MINOR, *device))
        return false;
    *arch = 10 * major + minor;
    return true;
}

static void obtain_variants(Image *image) {
    int device = 0;
    if (!find_device(&device, &image->facts.arch)) return;
    image->facts.driver_version = cuda.version;
    bool is_obtained = result_obtain((Str){image->code, image->size}, image->facts, device, &image->result);
    free(image->code);
    image->code = NULL;
    if (!is_obtained && settings_get()->is_verbose)
        fputs("kernfit: the optimiser left no result, so a module runs the originals\n", stderr);
    if (!image->result.parts[RESULT_TABLE].size) record_free(&image->result);
    if (!image->result.parts[RESULT_VARIABLES].size) return;
    pthread_mutex_lock(&variables_lock);
    image->next = trusting_images;
    trusting_images = image;
    retire_if_exposed(image);
    pthread_mutex_unlock(&variables_lock);
}

const VariantTable *image_table(Image *image) {
    if (image->code) obtain_variants(image);
    return (const VariantTable *)image->result.parts[RESULT_TABLE].data;
}

bool image_variants_module(Image *image, Handle *module) {
    int device = 0, arch = 0;
    if (!find_device(&device, &arch) || arch != image->facts.arch) return false;
    Handle library = image->variants;
    int status = library ? 0
                         : REAL(cuLibraryLoadData)(&library, image->result.parts[RESULT_CUBIN].data, NULL,
                                                   NULL, 0, NULL, NULL, 0);
    if (status == 0) {
        image->variants = library;
        status = REAL(cuLibraryGetModule)(module, library);
    }
    if (status != 0 && settings_get()->is_verbose)
        fprintf(stderr, "kernfit: loading a module's variants gave error %d\n", status);
    return status == 0;
}
