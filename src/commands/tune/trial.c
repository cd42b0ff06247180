// One run of the user's program.
#include "base/file.h"
#include "binary/variant_name.h"
#include "commands/tune/tuner.h"
#include "runtime/tune_protocol.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

bool tuner_must_stop(const Tuner *tuner) {
    return process_pending_signal() || monotonic_seconds() > tuner->deadline;
}

StringVec tuner_collect(const Tuner *tuner, Arena *arena, const char *ending) {
    StringVec texts = {0};
    DIR *folder = opendir(tuner->folder);
    if (!folder) return texts;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *path = arena_printf(arena, "%s/%s", tuner->folder, entry->d_name);
        Str text;
        if (!str_ends_with(str_of(path), ending) || !file_read(arena, path, &text, &(Error){0})) continue;
        VEC_PUSH(arena, &texts, text.data);
        unlink(path);
    }
    closedir(folder);
    return texts;
}

const char *tuner_last_words(Tuner *tuner, const ProcessResult *result) {
    enum { MOST_BYTES = 600 };
    Str text = str_trim(str_trim(result->errors).size ? result->errors : result->output);
    if (text.size > MOST_BYTES) text = str_drop(text, text.size - MOST_BYTES);
    return text.size ? arena_printf(tuner->arena, ": %.*s", STR_ARG(text)) : "";
}

Process tuner_shell(Tuner *tuner, const char *command) {
    Process process = {.capture = true};
    VEC_PUSH(tuner->arena, &process.arguments, "/bin/sh");
    VEC_PUSH(tuner->arena, &process.arguments, "-c");
    VEC_PUSH(tuner->arena, &process.arguments, command);
    return process;
}

static const char *watch_path(const Tuner *tuner) {
    return arena_printf(tuner->arena, "%s/" TUNE_WATCH_FILE, tuner->folder);
}

bool tuner_watch_arguments(Tuner *tuner, Error *error) {
    Buffer text = {0};
    VEC_EACH (kernel, &tuner->built) {
        if (!kernel->arguments.count && !kernel->reads_block) continue;
        buffer_puts(&text, kernel->choice.mangled);
        VEC_EACH (argument, &kernel->arguments)
            buffer_printf(&text, " %d:%d:%d", argument->field.position, argument->field.offset,
                          argument->bytes);
        buffer_puts(&text, "\n");
    }
    return file_write(watch_path(tuner), buffer_finish(&text, tuner->arena), error);
}

void tuner_stop_watching(Tuner *tuner) {
    unlink(watch_path(tuner));
}

static Timing timing_of(Arena *arena, const char *symbol, int threads) {
    Timing timing = {.threads = threads, .is_specialised = variant_form_read(arena, symbol).is_specialised};
    timing.is_variant = plan_entry_of_variant(arena, str_of(symbol), &timing.choice);
    if (!timing.is_variant) timing.choice = (PlanEntry){.mangled = symbol};
    // An entry without `arrays` would leave them to the wrapper, and this variant moved none.
    if (!timing.choice.arrays.count) VEC_PUSH(arena, &timing.choice.arrays, PLACE_LOCAL);
    return timing;
}

// Launches that are missing from a run's sums, which would then look faster than it was.
typedef struct {
    int64_t unfinished, dropped;
} Losses;

typedef struct {
    Tuner *tuner;
    Arena scratch; // for the lines, of which a long run has millions
    Map places;    // in `timings`
    Timings *timings;
    VEC(Map) launch_places; // for each of `timings`, in its launches
    Losses losses;
} Reader;

static void add_values(Reader *reader, Timing *timing, Map *places, Str values, double time) {
    Arena *arena = reader->tuner->arena;
    int place = map_get(places, values);
    Launches launches = {.run = reader->tuner->runs, .time = time};
    if (place != NONE && timing->launches.items) {
        timing->launches.items[place].time += time;
    } else if (launches_read(arena, values, &launches)) {
        map_put(&reader->scratch, places, values, (int)timing->launches.count);
        VEC_PUSH(arena, &timing->launches, launches);
    }
}

static void read_launch(Reader *reader, Str line) {
    Arena *arena = reader->tuner->arena;
    Timings *timings = reader->timings;
    Str name = str_split(&line, ' '), threads = str_split(&line, ' ');
    int64_t count = 0, time = 0;
    if (!str_to_int(threads, &count)) return;
    if (!line.size && str_is(name, TUNE_UNFINISHED)) reader->losses.unfinished += count;
    if (!line.size && str_is(name, TUNE_DROPPED)) reader->losses.dropped += count;
    if (!str_to_int(str_split(&line, ' '), &time)) return;
    Str key = str_between(name.data, threads.data + threads.size);
    int place = map_get(&reader->places, key);
    if (place == NONE || !timings->items) {
        place = (int)timings->count;
        map_put(&reader->scratch, &reader->places, key, place);
        VEC_PUSH(arena, timings, timing_of(arena, arena_copy(arena, name.data, name.size), (int)count));
        VEC_PUSH(&reader->scratch, &reader->launch_places, (Map){0});
    }
    timings->items[place].time += (double)time;
    if (line.size)
        add_values(reader, &timings->items[place], &reader->launch_places.items[place], line, (double)time);
}

static Losses read_records(Tuner *tuner, Run *run) {
    Reader reader = {.tuner = tuner, .timings = &run->timings};
    StringVec times = tuner_collect(tuner, &reader.scratch, TUNE_TIMES_ENDING);
    VEC_EACH (text, &times)
        for (Str rest = str_of(*text); rest.size;) read_launch(&reader, str_split(&rest, '\n'));
    StringVec results = tuner_collect(tuner, &reader.scratch, TUNE_RESULTS_ENDING);
    VEC_EACH (text, &results) results_add_lines(&run->results, str_of(*text));
    arena_free(&reader.scratch);
    return reader.losses;
}

static Process program_process(Tuner *tuner, Setting setting) {
    Arena *arena = tuner->arena;
    Process process = {
        .arguments = tuner->options->command, .capture = true, .time_limit = tuner->time_limit};
    VEC_EACH (variable, &tuner->variables) VEC_PUSH(arena, &process.variables, *variable);
    VEC_PUSH(arena, &process.variables, arena_printf(arena, TUNE_VARIABLE "=%s", tuner->folder));
    VEC_PUSH(arena, &process.variables, arena_printf(arena, TUNE_AWAIT_VARIABLE "=%d", tuner->awaits_copies));
    VEC_PUSH(arena, &process.variables, setting.variant ? "KERNFIT_DISABLE=0" : "KERNFIT_DISABLE=1");
    VEC_PUSH(arena, &process.variables,
             setting.variant ? arena_printf(arena, "KERNFIT_FORCE=%d", setting.variant) : "KERNFIT_FORCE=");
    VEC_PUSH(arena, &process.variables,
             setting.carveout < 0 ? "KERNFIT_CARVEOUT="
                                  : arena_printf(arena, "KERNFIT_CARVEOUT=%d", setting.carveout));
    return process;
}

static bool passes_check(Tuner *tuner, Str program_output, Error *error) {
    const char *saved = arena_printf(tuner->arena, "%s/stdout", tuner->folder);
    Process check = tuner_shell(tuner, tuner->options->check);
    VEC_PUSH(tuner->arena, &check.variables, arena_printf(tuner->arena, "KERNFIT_STDOUT=%s", saved));
    ProcessResult result;
    if (!file_write(saved, program_output, error) || !process_run(tuner->arena, &check, &result, error))
        return false;
    return result.status == 0 ||
           FAIL(error, "the check failed with status %d%s", result.status, tuner_last_words(tuner, &result));
}

bool tuner_run(Tuner *tuner, Setting setting, Run *run, Error *error) {
    bool is_first = tuner->runs++ == 0;
    *run = (Run){0};
    Process process = program_process(tuner, setting);
    ProcessResult result;
    double start = monotonic_seconds();
    if (!process_run(tuner->arena, &process, &result, error)) return false;
    // A program that catches the signal may exit as usual, with half of its work done.
    if (process_pending_signal()) return FAIL(error, "interrupted");
    Losses losses = read_records(tuner, run);
    if (result.timed_out)
        return FAIL(error, "the program hung, and was killed after %.1f s", tuner->time_limit);
    if (is_first) tuner->expected_status = result.status;
    if (tuner->time_limit <= 0) tuner->time_limit = 10 + 10 * (monotonic_seconds() - start);
    if (result.signal)
        return FAIL(error, "the program died (%s)%s", strsignal(result.signal),
                    tuner_last_words(tuner, &result));
    if (result.status != tuner->expected_status)
        return FAIL(error, "the exit status changed from %d to %d%s", tuner->expected_status, result.status,
                    tuner_last_words(tuner, &result));
    if (losses.unfinished)
        return FAIL(error,
                    "%" PRId64
                    " of the launches had no time when the program ended; it must wait for its kernels, "
                    "as cudaDeviceSynchronize does",
                    losses.unfinished);
    if (losses.dropped)
        return FAIL(error, "CUPTI had no room for the times of %" PRId64 " of the launches", losses.dropped);
    if (!run->timings.count)
        return FAIL(error,
                    "no kernel was timed, so the program launched none, or there is no GPU or no CUPTI "
                    "('kernfit run' tells which); it exited with status %d%s",
                    result.status, tuner_last_words(tuner, &result));
    return !tuner->options->check || passes_check(tuner, result.output, error);
}
