#include "activity.h"

#include "../tune_protocol.h"
#include "driver.h"
#include "subscription.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, FLUSH_ALL = 1 };

static int (*next_record)(uint8_t *buffer, size_t size, const KernelActivity **record);
static int (*flush)(uint32_t flags);
static char path[PATH_MAX];
static pid_t owner;

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(Handle context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context, (void)stream, (void)size;
    FILE *times = fopen(path, "ae");
    for (const KernelActivity *record = NULL; times && next_record(buffer, used, &record) == 0;)
        if (record->kind == ACTIVITY_KERNEL && record->name && record->end > record->start)
            fprintf(times, "%s %d %llu\n", record->name,
                    record->block[0] * record->block[1] * record->block[2],
                    (unsigned long long)(record->end - record->start));
    if (times) fclose(times);
    free(buffer);
}

static void finish(void) {
    if (getpid() == owner) flush(FLUSH_ALL);
}

static void ignore(void *unused, int domain, uint32_t id, const void *data) {
    (void)unused, (void)domain, (void)id, (void)data;
}

void activity_start(const char *folder) {
    int (*use_buffers)(__typeof__(provide_buffer) *, __typeof__(take_buffer) *) = NULL;
    int (*enable)(int kind) = NULL;
    owner = getpid();
    snprintf(path, sizeof path, "%s/%d" TUNE_TIMES_ENDING, folder, (int)owner);
    if (cupti_subscribe(ignore) &&
        bind_function(cupti_library(), "cuptiActivityRegisterCallbacks", &use_buffers) &&
        bind_function(cupti_library(), "cuptiActivityEnable", &enable) &&
        bind_function(cupti_library(), "cuptiActivityGetNextRecord", &next_record) &&
        bind_function(cupti_library(), "cuptiActivityFlushAll", &flush) &&
        use_buffers(provide_buffer, take_buffer) == 0 && enable(ACTIVITY_KERNEL) == 0)
        atexit(finish);
}
