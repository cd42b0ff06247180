#include "commands/jit/optimizer.h"

#include "base/file.h"
#include "commands/jit/cache.h"
#include "commands/jit/decisions.h"
#include "commands/jit/variants.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 300 };

// One of the program's pipes or locks must not stay open for our sake.
static void close_inherited_files(void) {
    DIR *folder = opendir("/proc/self/fd");
    int64_t fd = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (str_to_int(str_of(entry->d_name), &fd) && fd > STDERR_FILENO && fd != dirfd(folder))
            close((int)fd);
    if (folder) closedir(folder);
}

static bool save(const char *cache, const Record *result, Error *error) {
    return store_save(cache, result) ||
           FAIL(error, "cannot write to the cache %s: %s", cache, strerror(errno));
}

static void say(const Error *error) {
    const char *remarks = getenv(JIT_REMARKS_VARIABLE), *verbose = getenv("KERNFIT_VERBOSE");
    if ((remarks && *remarks) || (verbose && *verbose && *verbose != '0'))
        note("%s; a module's kernels are left alone", error->message);
}

// Where a write fails, ptxas seems to refuse the code. That must not be remembered once there is room again.
static bool had_room(Arena *arena, const JitJob *job, Error *error) {
    enum { LEAST_BYTES = 1 << 20, COPIES = 4 };
    int fd = open(arena_printf(arena, "%s/room", job->folder), O_WRONLY | O_CREAT | O_CLOEXEC, S_IWUSR);
    off_t bytes = LEAST_BYTES + COPIES * (off_t)job->request->parts[KEY_IMAGE].size;
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, bytes);
    if (fd >= 0) close(fd);
    return !cause || FAIL(error, "cannot write to %s: %s", job->folder, strerror(cause));
}

__attribute__((noreturn)) static void work(Arena *arena, const JitJob *job) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGALRM, SIG_DFL);
    alarm(MOST_SECONDS);
    Record result;
    Error error;
    bool is_saved = variants_make(arena, job, &result, &error) &&
                    (result.parts[RESULT_TABLE].size || had_room(arena, job, &error)) &&
                    save(job->cache, &result, &error);
    if (!is_saved) say(&error);
    _exit(!is_saved);
}

// What would happen again in every run, as against an interruption; or NULL.
static const char *lasting_failure(Arena *arena, int status) {
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (cause == SIGALRM) return arena_printf(arena, "it took more than %d s", MOST_SECONDS);
    if (cause == SIGSEGV || cause == SIGABRT || cause == SIGFPE || cause == SIGILL)
        return arena_printf(arena, "it met a fault of its own (%s); please report it", strsignal(cause));
    return NULL;
}

static volatile sig_atomic_t worker;

static void end_worker(int cause) {
    (void)cause;
    if (worker) kill(worker, SIGKILL);
}

// The program's end comes as a SIGTERM. What it ignores, as under nohup, stays ignored.
static void pass_on_interruptions(pid_t child) {
    static const int causes[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    worker = child;
    for (const int *cause = causes; cause < causes + COUNT_OF(causes); cause++) {
        struct sigaction action;
        if (sigaction(*cause, NULL, &action) == 0 && (action.sa_handler != SIG_IGN || *cause == SIGTERM))
            sigaction(*cause, &(struct sigaction){.sa_handler = end_worker, .sa_flags = SA_RESTART}, NULL);
    }
}

// The work is done in a child, so that its folder is removed and its fault is reported however it ends.
static bool supervise(Arena *arena, JitJob *job, Error *error) {
    if (!temp_folder_create(arena, &job->folder, error)) return false;
    pid_t child = fork();
    if (child == 0) work(arena, job);
    if (child > 0) pass_on_interruptions(child);
    int status = 0;
    bool has_run = (child > 0 && waitpid(child, &status, 0) == child) ||
                   FAIL(error, "cannot start a process: %s", strerror(errno));
    worker = 0;
    folder_remove(job->folder);
    const char *failure = lasting_failure(arena, status);
    if (!failure) return has_run;
    Record result = variants_none(arena, job, (Reason){REASON_OPTIMIZER_FAILED, 0, failure});
    return save(job->cache, &result, error);
}

static void serve(Arena *arena, JitJob *job) {
    Record result;
    Error error;
    Str image = job->request->parts[KEY_IMAGE];
    bool is_new = !store_load(job->cache, job->request, &result);
    if (is_new && !supervise(arena, job, &error)) say(&error);
    if (is_new) {
        cache_trim(arena, job->cache);
        store_load(job->cache, job->request, &result);
    }
    if (result.count == RESULT_PARTS) decisions_report(arena, image, result.parts[RESULT_MANIFEST]);
    // The source was damaged or removed. The next run is to compile again, and must not find this answer.
    char path[PATH_MAX];
    if (is_new && job->facts.lacks_source && cache_forget_cubin(arena, job->cache, image) &&
        store_path(job->cache, job->request, path))
        unlink(path);
    record_free(&result);
}

int jit_optimizer_run(int argc, char **argv) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close_inherited_files();
    Record request = {0};
    int64_t device = 0;
    JitJob job = {.cache = getenv(JIT_CACHE_VARIABLE), .request = &request};
    bool is_asked = argc == 2 && str_to_int(str_of(argv[1]), &device) && job.cache &&
                    record_read(STDIN_FILENO, &request) && request.parts[KEY_FACTS].size == sizeof job.facts;
    if (is_asked) {
        memcpy(&job.facts, request.parts[KEY_FACTS].data, sizeof job.facts);
        job.device = (int)device;
        Arena arena = {0};
        serve(&arena, &job);
        arena_free(&arena);
    } else {
        note("only 'kernfit jit' starts " JIT_OPTIMIZER);
    }
    record_free(&request);
    return !is_asked;
}
