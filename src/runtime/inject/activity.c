#include "activity.h"

#include "../tune_protocol.h"
#include "arguments.h"
#include "driver.h"
#include "subscription.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, FLUSH_ALL = 1 };

static int (*next_record)(uint8_t *buffer, size_t size, const KernelActivity **record);
static int (*flush)(uint32_t flags);
static int (*count_dropped)(Handle context, uint32_t stream, size_t *count);
static char path[PATH_MAX];

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void write_dropped(FILE *times, Handle context, uint32_t stream) {
    size_t count = 0;
    if (count_dropped && count_dropped(context, stream, &count) == 0 && count)
        fprintf(times, TUNE_DROPPED " %zu\n", count);
}

static void write_launch(FILE *times, const KernelActivity *record) {
    fprintf(times, "%s %d %llu", record->name, record->block[0] * record->block[1] * record->block[2],
            (unsigned long long)(record->end - record->start));
    arguments_print(times, record);
    fputc('\n', times);
}

static void take_buffer(Handle context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)size;
    FILE *times = fopen(path, "ae");
    for (const KernelActivity *record = NULL; times && next_record(buffer, used, &record) == 0;) {
        if (record->kind != ACTIVITY_KERNEL) continue;
        // A flush does not wait for the GPU.
        if (!record->start || !record->end)
            fputs(TUNE_UNFINISHED " 1\n", times);
        else if (record->name && record->end > record->start)
            write_launch(times, record);
    }
    if (times) write_dropped(times, context, stream);
    if (times) fclose(times);
    free(buffer);
}

void activity_finish(void) {
    flush(FLUSH_ALL);
    // Records that found no buffer may have been the last.
    FILE *times = fopen(path, "ae");
    if (!times) return;
    write_dropped(times, NULL, 0);
    fclose(times);
}

bool activity_start(const char *folder) {
    int (*use_buffers)(__typeof__(provide_buffer) *, __typeof__(take_buffer) *) = NULL;
    int (*enable)(int kind) = NULL;
    snprintf(path, sizeof path, "%s/%d" TUNE_TIMES_ENDING, folder, (int)getpid());
    bind_function(cupti_library(), "cuptiActivityGetNumDroppedRecords", &count_dropped);
    return bind_function(cupti_library(), "cuptiActivityRegisterCallbacks", &use_buffers) &&
           bind_function(cupti_library(), "cuptiActivityEnable", &enable) &&
           bind_function(cupti_library(), "cuptiActivityGetNextRecord", &next_record) &&
           bind_function(cupti_library(), "cuptiActivityFlushAll", &flush) &&
           use_buffers(provide_buffer, take_buffer) == 0 && enable(ACTIVITY_KERNEL) == 0;
}
