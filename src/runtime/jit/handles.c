#include "runtime/jit/handles.h"

#include "runtime/driver.h"

#include <stdlib.h>

enum { BUCKET_BITS = 10 };

typedef struct Entry {
    Handle handle;
    Meaning meaning;
    bool is_for_any_context;
    unsigned long long context_id;
    struct Entry *next;
} Entry;

// The heads are atomic so that most launches of other kernels take no lock.
static Entry *_Atomic buckets[1U << BUCKET_BITS];
static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;

static Entry *_Atomic *bucket_of(Handle handle) {
    return &buckets[(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64U - BUCKET_BITS)];
}

bool current_context(unsigned long long *id) {
    return driver_open() && cuda.cuCtxGetId(NULL, id) == 0;
}

static void remove_matches(Entry *_Atomic *bucket, Handle handle, const Image *image) {
    Entry *first = *bucket;
    for (Entry **place = &first; *place;) {
        Entry *entry = *place;
        if (entry->handle == handle || entry->meaning.image == image) {
            *place = entry->next;
            free(entry);
        } else {
            place = &entry->next;
        }
    }
    *bucket = first;
}

void handles_put(Handle handle, Meaning meaning, bool is_for_any_context) {
    unsigned long long id = 0;
    Entry *entry = is_for_any_context || current_context(&id) ? malloc(sizeof *entry) : NULL;
    Entry *_Atomic *bucket = bucket_of(handle);
    pthread_mutex_lock(&handles_lock);
    remove_matches(bucket, handle, NULL);
    if (entry) {
        *entry = (Entry){handle, meaning, is_for_any_context, id, *bucket};
        *bucket = entry;
    }
    pthread_mutex_unlock(&handles_lock);
}

static Entry copy_entry(Handle handle) {
    Entry *_Atomic *bucket = bucket_of(handle);
    Entry found = {0};
    if (!*bucket) return found;
    pthread_mutex_lock(&handles_lock);
    for (const Entry *entry = *bucket; entry; entry = entry->next)
        if (entry->handle == handle) found = *entry;
    pthread_mutex_unlock(&handles_lock);
    return found;
}

Meaning handles_get(Handle handle) {
    Entry entry = copy_entry(handle);
    unsigned long long id = 0;
    bool counts =
        !entry.handle || entry.is_for_any_context || (current_context(&id) && id == entry.context_id);
    return counts ? entry.meaning : (Meaning){0};
}

Meaning handles_get_anywhere(Handle handle) {
    return copy_entry(handle).meaning;
}

void handles_remove(Handle handle) {
    if (!*bucket_of(handle)) return;
    pthread_mutex_lock(&handles_lock);
    remove_matches(bucket_of(handle), handle, NULL);
    pthread_mutex_unlock(&handles_lock);
}

void handles_remove_image(const Image *image) {
    pthread_mutex_lock(&handles_lock);
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        if (buckets[i]) remove_matches(&buckets[i], NULL, image);
    pthread_mutex_unlock(&handles_lock);
}
