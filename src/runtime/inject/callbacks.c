#include "callbacks.h"

#include "capture.h"
#include "code.h"
#include "driver.h"
#include "graphs.h"
#include "guard.h"
#include "hooks.h"
#include "launches.h"
#include "subscription.h"
#include "timing.h"
#include "variants.h"

#include <errno.h>

typedef struct {
    bool is_busy;    // CUPTI reports the library's own calls too
    bool saw_driver; // the runtime's current call has reached the driver
} Thread;

static Hook hooks[DOMAIN_RUNTIME + 1][CALLBACK_IDS];
static _Thread_local Thread this_thread;
static bool is_stopped;

static bool read_request(const ApiCall *call, const Hook *hook, Request *request) {
    if (!request_read(call, hook->form, hook->position, request)) return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own name for that stream
    if (hook->per_thread && !request->stream) request->stream = (Handle)STREAM_PER_THREAD;
    if (hook->form == FORM_DRIVER_CONFIG) variant_restore_request(call, request);
    return true;
}

static void before_launch(const ApiCall *call, const Hook *hook) {
    Context *context = context_of(call);
    Request request;
    *call->kept = 0;
    if (!context_is_timed(context) || !read_request(call, hook, &request) || !request.name) return;
    if (stream_is_capturing(request.stream)) return;
    const unsigned *grid = request.geometry.grid;
    *call->kept = timing_start(call->context, request.stream, launch_event(call, context, &request),
                               (uint64_t)grid[0] * grid[1] * grid[2]);
}

static void count_launch(const ApiCall *call, const Hook *hook, Context *context, const Request *request) {
    EventId launch = launch_event(call, context, request);
    if (stream_is_capturing(request->stream)) return;
    journal_count(launch);
    context_launched(context, launch, stream_identity(request->stream, hook->per_thread));
}

static void after_launch(const ApiCall *call, const Hook *hook, Thread *thread) {
    Context *context = context_of(call);
    Request request = {0};
    bool is_read = read_request(call, hook, &request);
    if (!is_read && hook->role != ROLE_LAUNCH) return;
    thread->saw_driver = true;
    if (hook->role == ROLE_LAUNCH && *call->kept)
        timing_stop(*call->kept, request.stream, *call->result == 0);
    if (*call->result != 0) {
        // A variant that fails is followed by its original, whose result is the program's.
        if (!request.was_variant) launch_failed(call, context, &request, FAILED_IN_DRIVER);
    } else if (hook->role == ROLE_EXECUTABLE_NODE) {
        graph_node_changed(call, &request);
    } else if (hook->role == ROLE_LAUNCH) {
        count_launch(call, hook, context, &request);
    }
}

static void before_runtime_launch(const ApiCall *call, const Hook *hook, Thread *thread) {
    thread->saw_driver = false;
    if (hook->role == ROLE_RUNTIME_LAUNCH) guard_before_launch(call, hook->form);
}

static void after_runtime_launch(const ApiCall *call, const Hook *hook, Thread *thread) {
    bool was_guarded = guard_lower();
    int result = *call->result;
    if (thread->saw_driver || (result == 0 && !was_guarded)) return;
    Request request = {0};
    read_request(call, hook, &request);
    if (result == 0) {
        guard_trust(request.function);
        count_launch(call, hook, context_of(call), &request);
        return;
    }
    // Where CUDA 12's runtime could not load the kernel, the name that it reports is a stray pointer.
    if (result != RESULT_BAD_VALUE && result != RESULT_BAD_CONFIGURATION) request.name = NULL;
    request.is_no_kernel = was_guarded && (result == RESULT_BAD_HANDLE || result == RESULT_BAD_FUNCTION);
    launch_failed(call, context_of(call), &request, FAILED_IN_RUNTIME);
}

static void after_wait(const ApiCall *call, const Hook *hook) {
    uintptr_t stream = EVERY_STREAM;
    if (hook->role == ROLE_WAIT_STREAM) stream = stream_identity(call_argument(call, 0), hook->per_thread);
    if (hook->role == ROLE_WAIT_DEFAULT_STREAM) stream = stream_identity(NULL, hook->per_thread);
    Handle named = hook->role == ROLE_WAIT_NAMED_CONTEXT ? call_argument(call, 0) : NULL;
    if (*call->result != 0 || (named && named != call->context)) return;
    context_waited(context_of(call), stream, *call->kept);
    timing_collect(call->context);
}

static void after_setting(const ApiCall *call, const Hook *hook) {
    const FunctionSetting *of_function = call->arguments;
    const KernelSetting *of_kernel = call->arguments;
    FunctionSetting setting =
        hook->role == ROLE_FUNCTION_SETTING
            ? *of_function
            : (FunctionSetting){of_kernel->kernel, of_kernel->attribute, of_kernel->value};
    if (*call->result != 0 && setting.attribute == FUNCTION_DYNAMIC_LIMIT)
        opt_in_failed(call, setting.function, setting.value);
}

static void forget_handles(void) {
    launches_forget_handles();
    variants_forget_handles();
    guard_forget_handles();
    code_module_unloading();
}

static void after_look_up(const ApiCall *call, const Hook *hook) {
    guard_after_look_up(call);
    // The look-up of a variant may fail, and the program does not know of it.
    if (!is_variant_symbol(call_argument(call, 2))) code_kernel_found(call, hook->role == ROLE_FIND_KERNEL);
}

static void on_entry(const ApiCall *call, const Hook *hook, Thread *thread) {
    switch (hook->role) {
    case ROLE_LAUNCH: before_launch(call, hook); break;
    case ROLE_RUNTIME_LAUNCH:
    case ROLE_RUNTIME_NODE: before_runtime_launch(call, hook, thread); break;
    case ROLE_WAIT_CONTEXT:
    case ROLE_WAIT_NAMED_CONTEXT:
    case ROLE_WAIT_STREAM:
    case ROLE_WAIT_DEFAULT_STREAM: *call->kept = context_clock(context_of(call)); break;
    case ROLE_CONTEXT_END: contexts_look_for_faults(); break;
    default: break;
    }
}

static void on_return(const ApiCall *call, const Hook *hook, Thread *thread) {
    int result = *call->result;
    if (result_is_fault(result) && call->context && hook->role != ROLE_CONTEXT_END)
        context_faulted(context_of(call), result, call->function);
    switch (hook->role) {
    case ROLE_LAUNCH:
    case ROLE_NODE:
    case ROLE_EXECUTABLE_NODE: after_launch(call, hook, thread); break;
    case ROLE_RUNTIME_LAUNCH:
    case ROLE_RUNTIME_NODE: after_runtime_launch(call, hook, thread); break;
    case ROLE_GRAPH_LAUNCH: graph_launched(call, hook->per_thread); break;
    case ROLE_INSTANTIATE: graph_instantiated(call); break;
    case ROLE_GRAPH_UPDATE: graph_updated(call); break;
    case ROLE_GRAPH_DESTROY: graph_destroyed(call); break;
    case ROLE_CAPTURE_BEGIN:
        if (result == 0) capture_began();
        break;
    case ROLE_CAPTURE_END:
        if (result == 0 || result == RESULT_CAPTURE_BROKEN) capture_ended();
        break;
    case ROLE_FUNCTION_SETTING:
    case ROLE_KERNEL_SETTING: after_setting(call, hook); break;
    case ROLE_LIMIT: context_read_stack_limit(context_of(call)); break;
    case ROLE_LOAD_DATA: code_data_loaded(call); break;
    case ROLE_LOAD_FILE: code_file_loaded(call); break;
    case ROLE_LOAD_LIBRARY: code_library_loaded(call); break;
    case ROLE_FIND_MODULE: code_module_found(call); break;
    case ROLE_FIND_KERNEL:
    case ROLE_FIND_FUNCTION: after_look_up(call, hook); break;
    case ROLE_UNLOAD: forget_handles(); break;
    case ROLE_WAIT_CONTEXT:
    case ROLE_WAIT_NAMED_CONTEXT:
    case ROLE_WAIT_STREAM:
    case ROLE_WAIT_DEFAULT_STREAM: after_wait(call, hook); break;
    default: break;
    }
}

// These arrive while the driver holds its locks, so nothing here may call it.
static void on_resource(uint32_t id, const ResourceChange *change) {
    if (id == RESOURCE_MODULE_LOADED) code_module_loaded(change->module);
    if (id == RESOURCE_MODULE_UNLOADING) forget_handles();
    if (id != RESOURCE_CONTEXT_ENDING) return;
    timing_forget(change->context);
    context_forget(change->context);
}

static void on_callback(void *unused, int domain, uint32_t id, const void *data) {
    (void)unused;
    if (is_stopped) return;
    int program_errno = errno;
    Thread *thread = &this_thread;
    const ApiCall *call = data;
    if (domain == DOMAIN_RESOURCE) {
        on_resource(id, data);
    } else if (!thread->is_busy && domain <= DOMAIN_RUNTIME && id < CALLBACK_IDS) {
        thread->is_busy = true;
        (call->site == SITE_ENTER ? on_entry : on_return)(call, &hooks[domain][id], thread);
        thread->is_busy = false;
    }
    errno = program_errno;
}

static void record_blind(const char *why, const char *detail) {
    Event event;
    event_begin(&event, "blind");
    event_text(&event, "why", why);
    event_text(&event, "detail", detail);
    event_finish(&event, event_key(&event));
}

bool callbacks_start(void) {
    if (!cupti_subscribe(on_callback, true)) return false;
    bool hears_launches = false;
    for (int domain = DOMAIN_DRIVER; domain <= DOMAIN_RUNTIME; domain++) {
        for (uint32_t id = 1; id < CALLBACK_IDS; id++) {
            const char *name = cupti_callback_name(domain, id);
            Hook *hook = &hooks[domain][id];
            if (name) *hook = hook_named(domain, name);
            if (hook->role == ROLE_LAUNCH) guard_add_call(id);
            if (hook->role != ROLE_NONE && cupti_enable(domain, id, true))
                hears_launches |= hook->role == ROLE_LAUNCH;
        }
    }
    cupti_enable(DOMAIN_RESOURCE, RESOURCE_CONTEXT_ENDING, true);
    cupti_enable(DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED, true);
    cupti_enable(DOMAIN_RESOURCE, RESOURCE_MODULE_UNLOADING, true);
    if (!hears_launches) record_blind("bad-cupti", "it would not report launches");
    return hears_launches;
}

void callbacks_finish(void) {
    if (is_stopped || this_thread.is_busy) return;
    this_thread.is_busy = true;
    int count = 0, result = driver.cuDeviceGetCount(&count);
    if (result == 0 && count > 0)
        contexts_look_for_faults();
    else if (result != RESULT_SHUT_DOWN)
        record_blind("no-gpu", NULL);
    this_thread.is_busy = false;
}

void callbacks_stop(void) {
    is_stopped = true;
}
