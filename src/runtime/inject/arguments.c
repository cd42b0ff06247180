#include "arguments.h"

#include "../tune_protocol.h"
#include "describe.h"
#include "driver.h"
#include "table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// CUPTI hands times over every few thousand launches. A launch that waits longer than this loses its values.
enum { MOST_WAITING = 1 << 16 };

typedef struct {
    size_t parameter, offset, bytes;
} Argument;

typedef struct {
    size_t count;
    Argument arguments[];
} Watch;

typedef struct {
    bool is_known;
    int64_t number;
} Value;

typedef struct {
    const Watch *watch;
    uint32_t correlation;
    Value values[];
} Launch;

static Table watches = TABLE_INIT; // by symbol
static Launch *waiting[MOST_WAITING];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool add_watch(char *line) {
    size_t most = 0;
    for (const char *at = line; *at; at++) most += *at == ' ';
    Watch *watch = calloc(1, sizeof *watch + most * sizeof(Argument));
    if (!watch) return false;
    char *end = line + strcspn(line, " \n");
    for (char *at = end; *at == ' ' && watch->count < most;) {
        Argument *argument = &watch->arguments[watch->count++];
        argument->parameter = strtoul(at + 1, &at, 10);
        if (*at == ':') argument->offset = strtoul(at + 1, &at, 10);
        if (*at == ':') argument->bytes = strtoul(at + 1, &at, 10);
    }
    *end = '\0';
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the table keeps it
    if (table_put(&watches, hash_text(0, line), (TableValue){.pointer = watch})) return true;
    free(watch);
    return false;
}

bool arguments_start(const char *folder) {
    char path[PATH_MAX], *line = NULL;
    snprintf(path, sizeof path, "%s/" TUNE_WATCH_FILE, folder);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool has_any = false;
    for (size_t room = 0; getline(&line, &room, file) > 0;) has_any |= add_watch(line);
    free(line);
    fclose(file);
    return has_any;
}

static const Watch *watch_of(const char *symbol) {
    return symbol ? table_get(&watches, hash_text(0, symbol)).pointer : NULL;
}

// The driver confirms each read, since another module may have a different kernel of the same name.
static Value read_value(Handle function, void *const *parameters, const Argument *argument) {
    size_t start = 0, size = 0, bytes = argument->bytes;
    uint64_t bits = 0;
    if (!bytes || bytes > sizeof bits ||
        driver.cuFuncGetParamInfo(function, argument->parameter, &start, &size) != 0 || bytes > size ||
        argument->offset > size - bytes)
        return (Value){0};
    memcpy(&bits, (const char *)parameters[argument->parameter] + argument->offset, bytes);
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    return (Value){true, (int64_t)((bits ^ sign) - sign)};
}

static Launch *exchange(uint32_t correlation, Launch *launch) {
    pthread_mutex_lock(&lock);
    Launch **place = &waiting[correlation % MOST_WAITING], *old = *place;
    if (launch || (old && old->correlation == correlation))
        *place = launch;
    else
        old = NULL;
    pthread_mutex_unlock(&lock);
    return old;
}

void arguments_note(const ApiCall *call, RequestForm form) {
    Request request;
    if (!request_read(call, form, 0, &request)) return;
    const Watch *watch = watch_of(request.name ? request.name : kernel_symbol(request.function));
    void *const *parameters = form == FORM_DRIVER_CONFIG
                                  ? call_argument(call, 2)
                                  : ((const DriverLaunch *)call->arguments)->parameters;
    Handle function = watch && watch->count && parameters ? as_function(request.function) : NULL;
    Launch *launch = function ? malloc(sizeof *launch + watch->count * sizeof(Value)) : NULL;
    if (!launch) return;
    launch->watch = watch;
    launch->correlation = call->correlation;
    for (size_t i = 0; i < watch->count; i++)
        launch->values[i] = read_value(function, parameters, &watch->arguments[i]);
    free(exchange(call->correlation, launch));
}

void arguments_print(FILE *times, const KernelActivity *launch) {
    const Watch *watch = watch_of(launch->name);
    if (!watch) return;
    fprintf(times, " %d %d %d", launch->block[0], launch->block[1], launch->block[2]);
    Launch *noted = exchange(launch->correlation, NULL);
    for (size_t i = 0; i < watch->count; i++) {
        if (noted && noted->watch == watch && noted->values[i].is_known)
            fprintf(times, " %" PRId64, noted->values[i].number);
        else
            fputs(" ?", times);
    }
    free(noted);
}
