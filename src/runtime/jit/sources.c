#include "runtime/jit/sources.h"

#include "runtime/jit/code.h"
#include "runtime/jit/hooks.h"
#include "runtime/jit/lookup.h"
#include "runtime/jit/session.h"
#include "runtime/jit/store.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

// One thread uses a link at a time. It owns its record's parts from SOURCE_LIBRARY on.
typedef struct Link {
    Handle handle;
    Record source;
    bool is_whole;
    struct Link *next;
} Link;

static Link *links;
static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;

static void save(Record *source, const void *cubin) {
    source->parts[KEY_IMAGE] = code_as_cubin(cubin);
    if (code_has_stack(source->parts[KEY_IMAGE]) && !store_has(session.cache, source))
        store_save(session.cache, source);
}

void source_from_ptx(const char *maker, const char *ptx, const void *cubin) {
    static const int32_t kind = 0;
    int programs_errno = errno;
    save(&(Record){.parts = {[SOURCE_MAKER] = str_of(maker),
                             [SOURCE_INPUTS] = {(const char *)&kind, sizeof kind},
                             [SOURCE_INPUTS + 1] = str_of(ptx)},
                   .count = SOURCE_INPUTS + 2},
         cubin);
    errno = programs_errno;
}

// NVRTC keeps the PTX of a program that it took all the way to a cubin.
void source_from_nvrtc(const void *function, Handle program, const void *cubin) {
    if (!session.is_active || !code_has_stack(code_as_cubin(cubin))) return;
    int programs_errno = errno;
    int (*get_size)(Handle, size_t *) =
        (int (*)(Handle, size_t *))as_function(symbol_beside(function, "nvrtcGetPTXSize"));
    int (*get_ptx)(Handle, char *) =
        (int (*)(Handle, char *))as_function(symbol_beside(function, "nvrtcGetPTX"));
    size_t size = 0;
    char *ptx = get_size && get_ptx && get_size(program, &size) == 0 ? calloc(1, size + 1) : NULL;
    if (ptx && get_ptx(program, ptx) == 0 && *ptx) source_from_ptx(MAKER_NVRTC, ptx, cubin);
    free(ptx);
    errno = programs_errno;
}

static void add_part(Link *link, Str bytes) {
    char *copy = link->is_whole && link->source.count < MOST_RECORD_PARTS ? malloc(bytes.size + 1) : NULL;
    link->is_whole = copy != NULL;
    if (!copy) return;
    if (bytes.size) memcpy(copy, bytes.data, bytes.size);
    link->source.parts[link->source.count++] = (Str){copy, bytes.size};
}

static void add_options(Link *link, uint32_t count, const char **options) {
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) size += strlen(options[i]) + 1;
    char *joined = malloc(size + 1), *end = joined;
    for (uint32_t i = 0; joined && i < count; i++) end = stpcpy(end, options[i]) + 1;
    link->is_whole &= joined != NULL;
    add_part(link, (Str){joined, size});
    free(joined);
}

void link_start(Handle handle, const void *function, uint32_t option_count, const char **options) {
    link_forget(handle);
    int programs_errno = errno;
    Link *link = session.is_active ? calloc(1, sizeof *link) : NULL;
    if (link) {
        Dl_info library;
        char path[PATH_MAX] = "";
        *link = (Link){.handle = handle,
                       .source = {.parts[SOURCE_MAKER] = str_of(function ? MAKER_NVJITLINK : MAKER_DRIVER),
                                  .count = SOURCE_LIBRARY},
                       .is_whole =
                           !function || (dladdr(function, &library) && realpath(library.dli_fname, path))};
        add_part(link, str_of(path));
        add_options(link, option_count, options);
        pthread_mutex_lock(&links_lock);
        link->next = links;
        links = link;
        pthread_mutex_unlock(&links_lock);
    }
    errno = programs_errno;
}

static Link *find_link(Handle handle, bool removes) {
    pthread_mutex_lock(&links_lock);
    Link **place = &links;
    while (*place && (*place)->handle != handle) place = &(*place)->next;
    Link *link = *place;
    if (link && removes) *place = link->next;
    pthread_mutex_unlock(&links_lock);
    return link;
}

void link_add(Handle handle, int kind, Str input) {
    Link *link = find_link(handle, false);
    if (!link) return;
    int programs_errno = errno;
    link->is_whole &= input.data != NULL;
    add_part(link, (Str){(const char *)&(int32_t){kind}, sizeof(int32_t)});
    add_part(link, input);
    errno = programs_errno;
}

void link_add_file(Handle handle, int kind, const char *path) {
    int programs_errno = errno;
    size_t size = 0;
    char *bytes = code_read_file(path, &size);
    link_add(handle, kind, (Str){bytes, size});
    free(bytes);
    errno = programs_errno;
}

void link_finish(Handle handle, const void *cubin) {
    int programs_errno = errno;
    Link *link = find_link(handle, false);
    if (link && link->is_whole) save(&link->source, cubin);
    errno = programs_errno;
}

void link_forget(Handle handle) {
    Link *link = find_link(handle, true);
    for (size_t i = SOURCE_LIBRARY; link && i < link->source.count; i++)
        free((char *)link->source.parts[i].data);
    free(link);
}
