#include "tuning.h"

#include "../tune_protocol.h"
#include "activity.h"
#include "arguments.h"
#include "copies.h"
#include "guard.h"
#include "hooks.h"
#include "results.h"
#include "subscription.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static Hook hooks[DOMAIN_RUNTIME + 1][CALLBACK_IDS];
static const CopyForm *copy_forms[CALLBACK_IDS];
static _Thread_local bool is_busy; // CUPTI reports the library's own calls too
static bool is_stopped;

static void on_entry(const ApiCall *call, const Hook *hook) {
    if (hook->role == ROLE_RUNTIME_LAUNCH) guard_before_launch(call, hook->form);
    if (hook->role == ROLE_FREE) results_abandon_buffer(call_argument(call, 0));
}

static void on_return(const ApiCall *call, const Hook *hook, const CopyForm *form) {
    if (hook->role == ROLE_RUNTIME_LAUNCH) guard_lower();
    if (hook->role == ROLE_FIND_KERNEL || hook->role == ROLE_FIND_FUNCTION) guard_after_look_up(call);
    if (*call->result != 0) return;
    if (hook->role == ROLE_LAUNCH) arguments_note(call, hook->form);
    if (form) copies_note(call, form, hook->per_thread);
}

// These arrive while the driver holds its locks, so nothing here may call it.
static void on_resource(uint32_t id, const ResourceChange *change) {
    if (id == RESOURCE_MODULE_UNLOADING) guard_forget_handles();
    if (id == RESOURCE_CONTEXT_ENDING) results_abandon_context(change->context);
}

static void on_callback(void *unused, int domain, uint32_t id, const void *data) {
    (void)unused;
    if (is_stopped) return;
    int program_errno = errno;
    const ApiCall *call = data;
    if (domain == DOMAIN_RESOURCE) {
        on_resource(id, data);
    } else if (!is_busy && domain <= DOMAIN_RUNTIME && id < CALLBACK_IDS) {
        is_busy = true;
        if (call->site == SITE_ENTER)
            on_entry(call, &hooks[domain][id]);
        else
            on_return(call, &hooks[domain][id], domain == DOMAIN_DRIVER ? copy_forms[id] : NULL);
        is_busy = false;
    }
    errno = program_errno;
}

static bool serves_launches(Role role) {
    return role == ROLE_LAUNCH || role == ROLE_RUNTIME_LAUNCH || role == ROLE_FIND_KERNEL ||
           role == ROLE_FIND_FUNCTION;
}

static void hear_calls(int domain, bool hears_launches) {
    for (uint32_t id = 1; id < CALLBACK_IDS; id++) {
        const char *name = cupti_callback_name(domain, id);
        if (!name) continue;
        Hook *hook = &hooks[domain][id];
        *hook = hook_named(domain, name);
        if (hook->role == ROLE_LAUNCH) guard_add_call(id);
        bool is_copy = domain == DOMAIN_DRIVER && (copy_forms[id] = copy_form_named(name));
        if (is_copy || hook->role == ROLE_FREE || (hears_launches && serves_launches(hook->role)))
            cupti_enable(domain, id, true);
    }
}

// The child of a fork cannot use CUDA, and must leave its parent's records alone.
static void stop(void) {
    is_stopped = true;
}

static void finish(void) {
    if (is_stopped) return;
    activity_finish();
    results_finish();
}

void tuning_start(const char *folder) {
    // The activity calls are for a sole subscriber.
    if (!cupti_subscribe(on_callback, false) || !activity_start(folder)) return;
    const char *await = getenv(TUNE_AWAIT_VARIABLE);
    results_start(folder, await && strcmp(await, "1") == 0);
    bool hears_launches = arguments_start(folder);
    hear_calls(DOMAIN_DRIVER, hears_launches);
    hear_calls(DOMAIN_RUNTIME, hears_launches);
    cupti_enable(DOMAIN_RESOURCE, RESOURCE_CONTEXT_ENDING, true);
    cupti_enable(DOMAIN_RESOURCE, RESOURCE_MODULE_UNLOADING, hears_launches);
    pthread_atfork(NULL, NULL, stop);
    atexit(finish);
}
