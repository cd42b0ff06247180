#include "guard.h"

#include "subscription.h"
#include "table.h"

enum { MOST_CALLS = 16 };

static uint32_t calls[MOST_CALLS];
static int call_count, depth;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Table trusted = TABLE_INIT;
static _Thread_local bool is_raised;

void guard_add_call(uint32_t id) {
    if (call_count < MOST_CALLS) calls[call_count++] = id;
}

static void change_depth(int step) {
    pthread_mutex_lock(&lock);
    depth += step;
    for (int i = 0; i < call_count; i++) cupti_enable(DOMAIN_DRIVER, calls[i], depth == 0);
    pthread_mutex_unlock(&lock);
}

void guard_before_launch(const ApiCall *call, RequestForm form) {
    Request request;
    if (call->symbol || is_raised || !request_read(call, form, 0, &request)) return;
    is_raised = request.function && !table_get(&trusted, hash_pointer(0, request.function)).number;
    if (is_raised) change_depth(1);
}

void guard_after_look_up(const ApiCall *call) {
    guard_lower();
    if (*call->result == 0) guard_trust(*(const Handle *)call_argument(call, 0));
}

bool guard_lower(void) {
    if (!is_raised) return false;
    is_raised = false;
    change_depth(-1);
    return true;
}

void guard_trust(Handle function) {
    table_put(&trusted, hash_pointer(0, function), (TableValue){1});
}

void guard_forget_handles(void) {
    table_clear(&trusted);
}
