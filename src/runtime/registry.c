#include "runtime/registry.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const void *_Atomic pointer; // set last
    RegisteredKernel *kernel;    // NULL once it is removed
} Entry;

// Open addressing, at most half full.
typedef struct Index {
    size_t capacity, count;
    struct Index *outgrown; // kept, since a reader may still be in it
    Entry entries[];
} Index;

static Index *_Atomic current_index;
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_bool is_exiting;

// CUDA unloads each fatbin in an exit handler, which ends its handles. A destructor can launch after that.
static void note_exit(void) {
    is_exiting = true;
}

// Handlers run in reverse order, so one that is set while a fatbin is registered runs next to CUDA's.
static bool watch_for_exit(const VariantTable *table) {
    static const VariantTable *watched;
    if (table != watched && atexit(note_exit) == 0) watched = table;
    return table == watched;
}

static size_t first_probe(const Index *index, const void *pointer) {
    return (size_t)((uintptr_t)pointer * UINT64_C(0x9e3779b97f4a7c15) >> 32U) & (index->capacity - 1);
}

RegisteredKernel *registry_find(const void *pointer) {
    Index *index = current_index;
    if (!index || is_exiting) return NULL;
    for (size_t at = first_probe(index, pointer);; at = (at + 1) & (index->capacity - 1)) {
        const void *held = index->entries[at].pointer;
        if (!held) return NULL;
        if (held == pointer) return index->entries[at].kernel;
    }
}

static void index_put(Index *index, const void *pointer, RegisteredKernel *kernel) {
    size_t at = first_probe(index, pointer);
    while (index->entries[at].pointer && index->entries[at].pointer != pointer)
        at = (at + 1) & (index->capacity - 1);
    index->count += !index->entries[at].pointer;
    index->entries[at].kernel = kernel;
    index->entries[at].pointer = pointer;
}

static bool index_make_room(void) {
    Index *old = current_index;
    if (old && 2 * (old->count + 1) <= old->capacity) return true;
    size_t capacity = old ? 2 * old->capacity : 64;
    Index *index = calloc(1, sizeof *index + capacity * sizeof(Entry));
    if (!index) return false;
    index->capacity = capacity;
    index->outgrown = old;
    for (size_t at = 0; old && at < old->capacity; at++)
        if (old->entries[at].kernel) index_put(index, old->entries[at].pointer, old->entries[at].kernel);
    current_index = index;
    return true;
}

static Source records_named(const VariantTable *table, const char *name) {
    size_t first = 0;
    for (size_t end = table->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (strcmp(table_text(table, table->records[middle].kernel), name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    Source source = {.table = table, .records = table->records + first};
    for (size_t i = first; i < table->count && strcmp(table_text(table, table->records[i].kernel), name) == 0;
         i++)
        source.count++;
    return source;
}

static RegisteredKernel *find_or_add_kernel(const VariantTable *table, const void *host_function,
                                            const char *name) {
    pthread_mutex_lock(&registry_lock);
    bool is_watched = watch_for_exit(table);
    RegisteredKernel *kernel = is_watched ? registry_find(host_function) : NULL;
    if (is_watched && !kernel && index_make_room() && (kernel = malloc(sizeof *kernel))) {
        *kernel = (RegisteredKernel){.host_function = host_function, .name = name};
        pthread_mutex_init(&kernel->lock, NULL);
        index_put(current_index, host_function, kernel);
    }
    pthread_mutex_unlock(&registry_lock);
    return kernel;
}

void registry_add(const VariantTable *table, void **fatbin, const void *host_function, const char *name) {
    Source found = records_named(table, name);
    RegisteredKernel *kernel =
        found.count && host_function ? find_or_add_kernel(table, host_function, name) : NULL;
    Source *source = kernel ? malloc(sizeof *source) : NULL;
    if (!source) return;
    pthread_mutex_lock(&kernel->lock);
    *source = found;
    source->fatbin = fatbin;
    source->next = kernel->sources;
    kernel->sources = source;
    pthread_mutex_unlock(&kernel->lock);
}

void registry_add_alias(const void *handle, const void *host_function) {
    RegisteredKernel *kernel = registry_find(host_function);
    if (!kernel || !handle || registry_find(handle)) return;
    pthread_mutex_lock(&registry_lock);
    if (!registry_find(handle) && index_make_room()) index_put(current_index, handle, kernel);
    pthread_mutex_unlock(&registry_lock);
}

RegisteredKernel *registry_remove(const void *host_function) {
    pthread_mutex_lock(&registry_lock);
    RegisteredKernel *kernel = registry_find(host_function);
    if (kernel) index_put(current_index, host_function, NULL);
    pthread_mutex_unlock(&registry_lock);
    return kernel;
}
