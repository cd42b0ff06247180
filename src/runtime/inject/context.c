#include "context.h"

#include "capture.h"
#include "describe.h"
#include "driver.h"
#include "stack.h"
#include "table.h"
#include "timing.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_CONTEXTS = 128, MOST_IN_FLIGHT = 32 };

typedef struct {
    EventId launch;
    uintptr_t stream;
    uint64_t clock;
} Flight;

// No lock is held during a call to the driver, which takes locks of its own before it calls us.
struct Context {
    _Atomic(Handle) handle; // NULL if the slot is free
    EventId device;
    bool is_timed;
    atomic_bool has_faulted;
    atomic_size_t stack_limit;

    pthread_mutex_t lock;
    uint64_t clock;
    Flight flights[MOST_IN_FLIGHT]; // the latest of each launch in each stream, oldest first
    int flight_count;
    Flight dropped; // the latest that had to make room
};

static Context contexts[MOST_CONTEXTS], unknown = {.lock = PTHREAD_MUTEX_INITIALIZER};
static atomic_int context_count;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static Context *find(Handle handle) {
    for (int i = 0, count = context_count; i < count; i++)
        if (contexts[i].handle == handle) return &contexts[i];
    return NULL;
}

static Context *add(Handle handle) {
    bool has_watchdog = false;
    EventId device = describe_device(&has_watchdog);
    pthread_mutex_lock(&adding);
    Context *context = find(handle);
    if (!context) context = find(NULL);
    if (!context && context_count < MOST_CONTEXTS) {
        context = &contexts[context_count];
        pthread_mutex_init(&context->lock, NULL);
        context_count++;
    }
    if (context && !context->handle) {
        context->device = device;
        context->is_timed = has_watchdog || getenv(INJECT_WATCHDOG_VARIABLE);
        context->has_faulted = false;
        context_waited(context, EVERY_STREAM, UINT64_MAX);
        context->handle = handle;
    }
    pthread_mutex_unlock(&adding);
    return context ? context : &unknown;
}

Context *context_of(const ApiCall *call) {
    if (!call->context) return &unknown;
    Context *context = find(call->context);
    return context ? context : add(call->context);
}

void context_forget(Handle handle) {
    Context *context = find(handle);
    if (context) context->handle = NULL;
}

EventId context_device(const Context *context) {
    bool has_watchdog = false;
    return context->device ? context->device : describe_device(&has_watchdog);
}

bool context_is_timed(const Context *context) {
    return context->is_timed;
}

size_t context_read_stack_limit(Context *context) {
    size_t limit = 0;
    if (driver.cuCtxGetLimit(&limit, LIMIT_STACK) == 0) context->stack_limit = limit;
    return context->stack_limit;
}

uintptr_t stream_identity(Handle stream, bool per_thread) {
    uintptr_t number = (uintptr_t)stream;
    if (!number) number = per_thread ? STREAM_PER_THREAD : STREAM_LEGACY;
    return number == STREAM_PER_THREAD ? (uintptr_t)pthread_self() : number;
}

void context_launched(Context *context, EventId launch, uintptr_t stream) {
    pthread_mutex_lock(&context->lock);
    Flight *flights = context->flights;
    int at = context->flight_count - 1;
    while (at >= 0 && (flights[at].launch != launch || flights[at].stream != stream)) at--;
    if (at < 0 && context->flight_count < MOST_IN_FLIGHT) at = context->flight_count++;
    if (at < 0) context->dropped = flights[at = 0];
    for (; at + 1 < context->flight_count; at++) flights[at] = flights[at + 1];
    flights[at] = (Flight){launch, stream, ++context->clock};
    pthread_mutex_unlock(&context->lock);
}

uint64_t context_clock(Context *context) {
    pthread_mutex_lock(&context->lock);
    uint64_t clock = context->clock;
    pthread_mutex_unlock(&context->lock);
    return clock;
}

static bool has_ended(Flight flight, uintptr_t stream, uint64_t clock) {
    return flight.clock <= clock && (stream == EVERY_STREAM || flight.stream == stream);
}

void context_waited(Context *context, uintptr_t stream, uint64_t clock) {
    pthread_mutex_lock(&context->lock);
    int kept = 0;
    for (int i = 0; i < context->flight_count; i++)
        if (!has_ended(context->flights[i], stream, clock)) context->flights[kept++] = context->flights[i];
    context->flight_count = kept;
    if (has_ended(context->dropped, stream, clock)) context->dropped = (Flight){0};
    pthread_mutex_unlock(&context->lock);
}

void context_faulted(Context *context, int result, const char *api) {
    if (atomic_exchange(&context->has_faulted, true)) return;
    long long launches[MOST_IN_FLIGHT];
    pthread_mutex_lock(&context->lock);
    int count = context->flight_count;
    for (int i = 0; i < count; i++) launches[i] = context->flights[count - 1 - i].launch;
    bool has_more = context->dropped.clock != 0;
    uint64_t key = hash_add(hash_pointer(0, context), ++context->clock);
    pthread_mutex_unlock(&context->lock);

    Event event;
    event_begin(&event, "fault");
    event_number(&event, "result", result);
    event_text(&event, "api", api);
    event_number(&event, "device", context_device(context));
    event_number(&event, "stack_limit", (long long)context->stack_limit);
    event_numbers(&event, "in_flight", launches, (size_t)count);
    event_number(&event, "has_more", has_more);
    if (api) {
        Stack stack;
        stack_capture(&stack);
        event_addresses(&event, "stack", stack.frames, stack.count);
        event_python_stack(&event);
    }
    EventId id = event_finish(&event, key);
    journal_count(id ? id : INJECT_LOST_FAILURES);
}

void contexts_look_for_faults(void) {
    for (int i = 0, count = context_count; i < count; i++) {
        Context *context = &contexts[i];
        Handle handle = context->handle;
        // A query of the default stream would break a capture.
        if (!handle || context->has_faulted || !context_clock(context) || captures_are_open()) continue;
        if (driver.cuCtxPushCurrent_v2(handle) != 0) continue;
        int result = driver.cuStreamQuery(NULL);
        if (result_is_fault(result))
            context_faulted(context, result, NULL);
        else
            timing_collect(handle);
        driver.cuCtxPopCurrent_v2(&handle);
    }
}
