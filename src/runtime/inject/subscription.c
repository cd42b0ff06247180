#include "subscription.h"

#include "driver.h"
#include "journal.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 12 };

static struct {
    int (*subscribe)(Handle *subscriber, Callback *callback, void *data);
    int (*enable)(uint32_t enabled, Handle subscriber, int domain, uint32_t id);
    int (*callback_name)(int domain, uint32_t id, const char **name);
    Handle subscriber;
    void *library;
} cupti;

typedef struct {
    Callback *callback;
    int driver_major;
    bool is_subscribed, is_taken;
    char trouble[PATH_MAX + 256]; // with the first library that was found and did not work
} Search;

static bool try_library(Search *search, const char *path, int flags) {
    void *library = dlopen(path, RTLD_LAZY | flags);
    if (!library) {
        const char *reason = dlerror();
        if (*path == '/' && !*search->trouble && !strstr(reason, "No such file"))
            snprintf(search->trouble, sizeof search->trouble, "%s", reason);
        return false;
    }
    int (*result_name)(int result, const char **name) = NULL;
    const char *problem = "it is not CUPTI";
    if (bind_function(library, "cuptiSubscribe", &cupti.subscribe) &&
        bind_function(library, "cuptiEnableCallback", &cupti.enable) &&
        bind_function(library, "cuptiGetCallbackName", &cupti.callback_name) &&
        bind_function(library, "cuptiGetResultString", &result_name)) {
        int result = cupti.subscribe(&cupti.subscriber, search->callback, NULL);
        cupti.library = library;
        search->is_subscribed = result == 0;
        search->is_taken = result == PROFILER_IS_TAKEN;
        if (result_name(result, &problem) != 0) problem = "it refused";
    }
    if (!*search->trouble) snprintf(search->trouble, sizeof search->trouble, "%s: %s", path, problem);
    return search->is_subscribed || search->is_taken;
}

// pip's wheels for CUDA 12 have a folder each; every other layout has these two libraries side by side.
static bool try_beside_runtime(Search *search, int major) {
    char name[PATH_MAX + 64], folder[PATH_MAX];
    snprintf(name, sizeof name, "libcudart.so.%d", major);
    void *runtime = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime || dlinfo(runtime, RTLD_DI_ORIGIN, folder) != 0) return false;
    snprintf(name, sizeof name, "%s/libcupti.so.%d", folder, major);
    if (try_library(search, name, 0)) return true;
    snprintf(name, sizeof name, "%s/../../cuda_cupti/lib/libcupti.so.%d", folder, major);
    return try_library(search, name, 0);
}

static bool try_list(Search *search, const char *list, const char *name) {
    while (list && *list) {
        char path[PATH_MAX];
        size_t length = strcspn(list, ":");
        snprintf(path, sizeof path, "%.*s", (int)length, list);
        const char *slash = strrchr(path, '/');
        if (slash && strcmp(slash + 1, name) == 0 && try_library(search, path, 0)) return true;
        list += length + (list[length] == ':');
    }
    return false;
}

static void search_everywhere(Search *search) {
    // A process should hold one CUPTI, so one that it has loaded comes first. None may be newer than the
    // driver.
    for (int loaded_only = 1; loaded_only >= 0; loaded_only--) {
        for (int major = search->driver_major; major >= OLDEST_MAJOR; major--) {
            char name[32];
            snprintf(name, sizeof name, "libcupti.so.%d", major);
            if (loaded_only ? try_library(search, name, RTLD_NOLOAD)
                            : try_beside_runtime(search, major) ||
                                  try_list(search, getenv(INJECT_CUPTI_VARIABLE), name) ||
                                  try_library(search, name, 0))
                return;
        }
    }
}

bool cupti_subscribe(Callback *callback) {
    int version = 0;
    driver.cuDriverGetVersion(&version);
    Search search = {.callback = callback, .driver_major = version / 1000};
    const char *chosen = getenv(INJECT_ONLY_CUPTI_VARIABLE);
    if (chosen && *chosen)
        try_library(&search, chosen, 0);
    else
        search_everywhere(&search);
    dlerror(); // the program must not find our failures there
    if (search.is_subscribed) return true;

    Event event;
    event_begin(&event, "blind");
    event_text(&event, "why",
               search.is_taken                      ? "profiler"
               : *search.trouble                    ? "bad-cupti"
               : search.driver_major < OLDEST_MAJOR ? "old-driver"
                                                    : "no-cupti");
    event_text(&event, "detail", search.trouble);
    event_number(&event, "driver", version);
    event_finish(&event, event_key(&event));
    return false;
}

void *cupti_library(void) {
    return cupti.library;
}

bool cupti_enable(int domain, uint32_t id, bool enabled) {
    return cupti.enable(enabled, cupti.subscriber, domain, id) == 0;
}

const char *cupti_callback_name(int domain, uint32_t id) {
    const char *name = NULL;
    return cupti.callback_name(domain, id, &name) == 0 ? name : NULL;
}
