#include "runtime/jit/results.h"

#include "runtime/jit/code.h"
#include "runtime/jit/session.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *arguments[3], **variables;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
} Spawn;

// The program's own, which say what GPUs it may use, with the session's as they were at the start.
static char **optimizer_variables(void) {
    size_t count = 0;
    for (char **variable = environ; variable && *variable; variable++) count++;
    size_t room = count;
    for (char **variable = session.variables; *variable; variable++) room++;
    char **variables = calloc(room + 1, sizeof *variables), **next = variables;
    if (!variables) return NULL;
    for (char **variable = session.variables; *variable; variable++) *next++ = *variable;
    for (size_t i = 0; i < count && environ[i]; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) *next++ = environ[i];
    return variables;
}

static int spawn_and_wait(void *argument) {
    Spawn *spawn = argument;
    pid_t optimizer = 0;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (posix_spawn(&optimizer, session.program, &spawn->files, &spawn->attributes, spawn->arguments,
                    spawn->variables) == 0)
        waitpid(optimizer, NULL, 0);
    return 0;
}

// Other signals can still end or stop the program at once.
static void block_handled_signals(sigset_t *programs) {
    sigset_t handled;
    sigemptyset(&handled);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            sigaddset(&handled, number);
    }
    pthread_sigmask(SIG_BLOCK, &handled, programs);
}

// The program must get no SIGCHLD, and its wait() no child of ours. A child that was cloned without that
// signal is hidden so, but only until it calls exec. Hence it starts the optimiser as its own child. It
// shares this thread's memory, which spares a copy, so neither may run a handler meanwhile.
static void run_unseen(Spawn *spawn) {
    enum { STACK_BYTES = 256 * 1024 };
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return;
    sigset_t programs;
    int could_cancel = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &could_cancel);
    block_handled_signals(&programs);
    pid_t child = clone(spawn_and_wait, stack + STACK_BYTES, CLONE_VM | CLONE_FILES, spawn);
    // Not the C library's waitpid, which would change the thread's state under the child.
    while (child > 0 && syscall(SYS_wait4, child, NULL, __WCLONE, NULL) < 0 && kill(child, 0) == 0) {
    }
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    pthread_setcancelstate(could_cancel, NULL);
    munmap(stack, STACK_BYTES);
}

static void run_optimizer(const Record *request, int device) {
    char number[16];
    snprintf(number, sizeof number, "%d", device);
    Spawn spawn = {.arguments = {JIT_OPTIMIZER, number, NULL}, .variables = optimizer_variables()};
    int input = memfd_create("kernfit", MFD_CLOEXEC);
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&spawn.files);
    posix_spawnattr_init(&spawn.attributes);
    posix_spawnattr_setsigmask(&spawn.attributes, &none);
    posix_spawnattr_setflags(&spawn.attributes, POSIX_SPAWN_SETSIGMASK);
    if (spawn.variables && input >= 0 && record_write(input, request) &&
        posix_spawn_file_actions_adddup2(&spawn.files, input, STDIN_FILENO) == 0)
        run_unseen(&spawn);
    posix_spawnattr_destroy(&spawn.attributes);
    posix_spawn_file_actions_destroy(&spawn.files);
    if (input >= 0) close(input);
    free(spawn.variables);
}

bool result_obtain(Str image, JitFacts facts, int device, Record *result) {
    Record key = {.parts = {[KEY_TOOLS] = str_of(session.tools),
                            [KEY_FACTS] = {(const char *)&facts, sizeof facts},
                            [KEY_IMAGE] = image},
                  .count = KEY_PARTS},
           source = source_key(image);
    // Looking also keeps the source in the cache, for when the tools change.
    facts.lacks_source = code_as_cubin(image.data).size && !store_has(session.cache, &source);
    if (session.wants_decisions || !store_load(session.cache, &key, result)) {
        run_optimizer(&key, device);
        if (!store_load(session.cache, &key, result)) return false;
    }
    if (result->count == RESULT_PARTS) return true;
    record_free(result);
    return false;
}
