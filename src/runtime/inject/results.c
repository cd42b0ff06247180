#include "results.h"

#include "../tune_protocol.h"
#include "driver.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

// Compiled in, so that the library needs nothing more where it is loaded.
#define XXH_INLINE_ALL
#include <xxhash.h>

// A copy that waits in its stream to be read.
typedef struct Pending {
    Copy copy;
    bool is_abandoned;
    LIST_ENTRY(Pending) link;
} Pending;

static _Atomic uint64_t copies, bytes, digest, unread, unawaited;
static LIST_HEAD(, Pending) all_pending;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // also held while one is read, to put off a free
static char path[PATH_MAX];
static bool awaits;

void results_start(const char *folder, bool may_await) {
    snprintf(path, sizeof path, "%s/%d" TUNE_RESULTS_ENDING, folder, (int)getpid());
    awaits = may_await;
}

static void read_copy(const Copy *copy) {
    uint64_t hash = 0;
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            hash = XXH3_64bits_withSeed(copy->start + z * copy->layer_pitch + y * copy->pitch, copy->width,
                                        hash);
    digest += hash;
    bytes += copy->width * copy->height * copy->depth;
    copies++;
}

static void abandon(Pending *pending) {
    unread += !pending->is_abandoned;
    pending->is_abandoned = true;
}

static void settle(void *data) {
    Pending *pending = data;
    pthread_mutex_lock(&lock);
    if (!pending->is_abandoned) read_copy(&pending->copy);
    LIST_REMOVE(pending, link);
    pthread_mutex_unlock(&lock);
    free(pending);
}

// A host function that follows the copy in its stream runs when the copy is complete. The stream, and any
// wait of the program's for it, goes on only afterwards, so nothing can have reused the buffer.
static void read_in_stream(const Copy *copy) {
    Pending *pending = calloc(1, sizeof *pending);
    if (!pending) {
        unread++;
        return;
    }
    pending->copy = *copy;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&all_pending, pending, link);
    pthread_mutex_unlock(&lock);
    if (driver.cuLaunchHostFunc(copy->stream, settle, pending) == 0) return;
    pthread_mutex_lock(&lock);
    abandon(pending);
    pthread_mutex_unlock(&lock);
    settle(pending);
}

// A copy to pageable memory is as a rule complete when its call returns. Programs count on that, and may
// free the buffer with no call that we hear of, so it is read now or never.
static void read_pageable(const Copy *copy) {
    int status = awaits ? driver.cuStreamSynchronize(copy->stream) : driver.cuStreamQuery(copy->stream);
    if (status == 0)
        read_copy(copy);
    else if (status == RESULT_NOT_READY)
        unawaited++;
    else
        unread++;
}

static void add_asynchronous(const Copy *copy) {
    int is_captured = 0;
    // A captured copy has not run, and a host function would become a node of the program's graph.
    if (driver.cuStreamIsCapturing(copy->stream, &is_captured) != 0 || is_captured)
        unread++;
    else if (!copy->pinned)
        read_pageable(copy);
    else if (awaits)
        read_in_stream(copy);
    else
        unawaited++;
}

void results_add(const Copy *copy) {
    int mode = CAPTURE_MODE_RELAXED; // in any other, a wait could break another stream's capture
    if (!copy->stream) {
        read_copy(copy);
    } else if (driver.cuThreadExchangeStreamCaptureMode(&mode) == 0) {
        add_asynchronous(copy);
        driver.cuThreadExchangeStreamCaptureMode(&mode);
    } else {
        unread++;
    }
}

// NULL matches any.
static void abandon_matching(const void *allocation, Handle context) {
    pthread_mutex_lock(&lock);
    for (Pending *pending = LIST_FIRST(&all_pending); pending; pending = LIST_NEXT(pending, link))
        if ((!allocation || pending->copy.pinned == allocation) &&
            (!context || pending->copy.context == context))
            abandon(pending);
    pthread_mutex_unlock(&lock);
}

void results_abandon_buffer(const void *allocation) {
    if (allocation) abandon_matching(allocation, NULL);
}

void results_abandon_context(Handle context) {
    abandon_matching(NULL, context);
}

void results_finish(void) {
    abandon_matching(NULL, NULL);
    FILE *file = fopen(path, "ae");
    if (!file) return;
    fprintf(file, "%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRIu64 " %" PRIu64 "\n", copies, bytes,
            (int64_t)digest, unread, unawaited);
    fclose(file);
}
