// The CUDA driver loads the library that CUDA_INJECTION64_PATH names, and calls this, inside cuInit.
#include "../tune_protocol.h"
#include "callbacks.h"
#include "driver.h"
#include "journal.h"
#include "tuning.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) int InitializeInjection(void);

static void start(void) {
    const char *folder = getenv(INJECT_RECORDS_VARIABLE);
    if (!folder) return;
    if (!journal_open(folder)) {
        // Without its folder, kernfit has finished and nobody is listening.
        if (errno != ENOENT)
            fprintf(stderr, "kernfit: %s is not watched: cannot keep records in %s\n",
                    program_invocation_short_name, folder);
        return;
    }
    driver_bind();
    if (getenv(TUNE_VARIABLE)) {
        tuning_start(folder);
        return;
    }
    Event event;
    event_begin(&event, "process");
    event_number(&event, "pid", getpid());
    event_text(&event, "name", program_invocation_short_name);
    event_finish(&event, event_key(&event));
    if (!callbacks_start()) return;
    pthread_atfork(NULL, NULL, callbacks_stop);
    atexit(callbacks_finish);
}

int InitializeInjection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int program_errno = errno;
    pthread_once(&once, start);
    errno = program_errno;
    return 1;
}
