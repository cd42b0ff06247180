#include "base/output.h"
#include "cli/command.h"
#include "commands/run/supervise.h"
#include "commands/run/views.h"
#include "commands/run/watch.h"

#include <stdlib.h>

extern const Command command_run;

typedef struct {
    WatchOptions watch;
    const char *json_path, *record_path, *replay_path;
    bool is_quiet;
} RunOptions;

static bool read_seconds(const char *text, int64_t *ms) {
    enum { LONGEST_SECONDS = 86400 };
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.1 && seconds <= LONGEST_SECONDS)) return false;
    *ms = (int64_t)(seconds * 1000 + 0.5);
    return true;
}

static int read_arguments(Arena *arena, int argc, char **argv, RunOptions *run) {
    int option = 0;
    while ((option = next_option(&command_run, argc, argv)) >= 0) {
        if (option == 'j') run->json_path = optarg;
        if (option == 'r') run->record_path = optarg;
        if (option == 'p') run->replay_path = optarg;
        if (option == 'q') run->is_quiet = true;
        if (option == 'w' && !read_seconds(optarg, &run->watch.watchdog_ms))
            return usage_error(&command_run, "--watchdog takes seconds, from 0.1 up, not '%s'", optarg);
    }
    if (option != OPTIONS_END) return options_exit_status(option);
    for (int i = optind; i < argc; i++) VEC_PUSH(arena, &run->watch.command, argv[i]);
    if (run->replay_path && (run->watch.command.count || run->record_path))
        return usage_error(&command_run, "--replay runs nothing, so it takes no program and no --record");
    if (!run->replay_path && !run->watch.command.count)
        return usage_error(&command_run, "name the program to run, as in 'kernfit run -- ./app'");
    return OPTIONS_END;
}

static bool may_write(Arena *arena, const RunOptions *run, Error *error) {
    const Output outputs[] = {{"--record", run->record_path, OUTPUT_JSON},
                              {"--json-out", run->json_path, OUTPUT_JSON}};
    StringVec uses = {0};
    if (run->replay_path) VEC_PUSH(arena, &uses, run->replay_path);
    arguments_add_paths(arena, &run->watch.command, &uses);
    return outputs_check(arena, outputs, COUNT_OF(outputs), &uses, error);
}

static bool save(json_t *document, const char *path) {
    Error error;
    if (json_save(document, path, &error)) return true;
    note("%s", error.message);
    return false;
}

static int explain(Arena *arena, const RunOptions *run, json_t *recording) {
    bool is_saved = !run->record_path || save(json_incref(recording), run->record_path);
    if (run->watch.watchdog_ms) json_set_figure(recording, "watchdog_ms", run->watch.watchdog_ms);
    Account account = account_of(arena, recording);
    if (run->json_path) is_saved &= save(account_json(&account, recording), run->json_path);
    account_print(stderr, &account, recording, !run->is_quiet);
    if (account_has_errors(&account) || account.failures) return EXIT_FINDING;
    return account.blind_spots.count || !is_saved ? EXIT_CANNOT_TELL : EXIT_FINE;
}

static int run_command(int argc, char **argv) {
    Arena arena = {0};
    RunOptions run = {0};
    ProcessResult ending = {0};
    int status = read_arguments(&arena, argc, argv, &run);
    if (status == OPTIONS_END) {
        json_t *recording = NULL;
        Error error;
        bool has_recording =
            may_write(&arena, &run, &error) &&
            (run.replay_path ? recording_read(&arena, run.replay_path, &recording, &error)
                             : watch_program(&arena, &run.watch, &recording, &ending, &error));
        if (!has_recording) note("%s", error.message);
        status = has_recording ? explain(&arena, &run, recording) : EXIT_CANNOT_TELL;
        if (has_recording && ending.status) status = ending.status;
        json_decref(recording);
    }
    arena_free(&arena);
    if (ending.signal) die_of_signal(ending.signal);
    return status;
}

static const Option option_table[] = {
    {.help = "Options"},
    {'j', 0, "json-out", "FILE", "write the findings and the kernels as JSON", NULL},
    {'q', 'q', "quiet", NULL, "leave out the list of kernels; say nothing if all is well", NULL},
    {'w', 0, "watchdog", "SECONDS",
     "warn of kernels that take half of this, on any GPU (default: 2, and only on a GPU that has a display "
     "watchdog)",
     NULL},
    {'r', 0, "record", "FILE", "save what was seen", NULL},
    {'p', 0, "replay", "FILE", "explain a saved run, on any machine", NULL},
    {0},
};

const Command command_run = {
    .name = "run",
    .summary = "run a program, and explain every launch that fails",
    .usage = "kernfit run [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
             "kernfit run --replay FILE [OPTIONS]",
    .description =
        "Runs an unmodified CUDA program, and its child processes. When it ends, each failed launch is "
        "explained on standard error, and each kernel is listed. It needs a GPU and CUPTI.",
    .options = option_table,
    .notes = "The exit status is the program's own, unless that is 0. Then it is 1 if a launch failed, and 2 "
             "if the program could not be watched. KERNFIT_CUPTI names the libcupti.so to use.",
    .examples = "kernfit run -- python train.py --epochs 1",
    .operands = OPERANDS_END_OPTIONS,
    .run = run_command,
};
