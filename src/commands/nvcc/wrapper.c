#include "commands/nvcc/wrapper.h"

#include "base/file.h"
#include "base/output.h"
#include "base/process.h"
#include "commands/nvcc/cache.h"
#include "commands/nvcc/decisions.h"
#include "commands/nvcc/depfile.h"
#include "commands/nvcc/native.h"
#include "commands/nvcc/workspace.h"
#include "optimize/decisions_file.h"
#include "optimize/remarks.h"
#include "runtime/tune_protocol.h"
#include "toolchain/dryrun.h"
#include "toolchain/nvcc_command.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CANNOT_RUN = 2 };

static bool has_argument(const Compilation *compilation, const char *spellings) {
    return nvcc_flags_count(&compilation->arguments, spellings) > 0;
}

// A pipe can be read only once, and asking nvcc for its steps would use that up.
static bool reads_a_pipe(const Compilation *compilation) {
    VEC_EACH (argument, &compilation->arguments) {
        const char *value = **argument == '-' ? strchr(*argument, '=') : NULL;
        struct stat status;
        if (stat(value ? value + 1 : *argument, &status) == 0 && S_ISFIFO(status.st_mode)) return true;
    }
    return has_argument(compilation, "- /dev/stdin");
}

static void add_user_arguments(Arena *arena, const Compilation *compilation, Process *process) {
    VEC_EACH (argument, &compilation->arguments) VEC_PUSH(arena, &process->arguments, *argument);
}

static Process plain_process(Arena *arena, const Compilation *compilation) {
    Process process = {0};
    VEC_PUSH(arena, &process.arguments, compilation->compiler);
    add_user_arguments(arena, compilation, &process);
    return process;
}

static Process behind_cache(Arena *arena, const Compilation *compilation, Process process) {
    StringVec nvcc = process.arguments;
    process.arguments = (StringVec){0};
    if (compilation->cache) VEC_PUSH(arena, &process.arguments, compilation->cache);
    VEC_EACH (argument, &nvcc) VEC_PUSH(arena, &process.arguments, *argument);
    return process;
}

// With its sources, so that the tuner can have them compiled again.
static void report_to_tuner(Arena *arena, const Compilation *compilation, const json_t *document) {
    json_t *copy = json_deep_copy(document), *sources = json_set_array(copy, "sources");
    VEC_EACH (argument, &compilation->arguments) {
        const char *ending = strrchr(*argument, '.');
        char path[PATH_MAX];
        if (ending && str_in(str_of(ending), ".cu .cpp .cc .cxx .c") && realpath(*argument, path))
            json_array_append_new(sources, json_text(path));
    }
    json_save(copy, arena_printf(arena, "%s/%d" TUNE_BUILD_ENDING, getenv(TUNE_VARIABLE), (int)getpid()),
              &(Error){0});
}

// Releases `kernels`. `passed_through` is NULL, or why nothing was looked at. False if --json-out failed.
static bool report(Arena *arena, const Compilation *compilation, const DryRun *run, json_t *kernels,
                   const char *passed_through) {
    if (compilation->prints_remarks) remarks_print(arena, kernels);
    UnitVec units = units_of(arena, run);
    json_t *document = decisions_of_command(&units, kernels, passed_through);
    if (getenv(TUNE_VARIABLE) && !passed_through) report_to_tuner(arena, compilation, document);
    if (!compilation->json_path) {
        json_decref(document);
        return true;
    }
    Error error;
    if (decisions_save(arena, document, compilation->json_path, &error)) return true;
    note("%s", error.message);
    return false;
}

static int pass_through(Arena *arena, const Compilation *compilation, const DryRun *run, const char *reason) {
    if (!report(arena, compilation, run, json_array(), reason)) return CANNOT_RUN;
    Process process = behind_cache(arena, compilation, plain_process(arena, compilation));
    if (run->steps.count) cache_bypass_if_flags_are_hidden(arena, &process);
    Error error;
    process_replace(arena, &process, &error);
    note("%s", error.message);
    return CANNOT_RUN;
}

static const char *reason_not_to_ask(const Compilation *compilation) {
    if (!strstr(path_name(compilation->compiler), "nvcc")) return "the compiler is not nvcc";
    // It runs nvcc's steps itself, from a server.
    if (compilation->cache && strcmp(path_name(compilation->cache), "sccache") == 0) {
        note("nothing is moved: sccache cannot be combined with kernfit; use 'kernfit ccache nvcc'");
        return "sccache cannot be combined with kernfit";
    }
    if (getenv(WORKSPACE_VARIABLE)) return "kernfit is already wrapping this compilation";
    if (reads_a_pipe(compilation)) return "an input is a pipe";
    if (has_argument(compilation, "-dryrun --dryrun")) return "this is a dry run";
    return NULL;
}

static const char *reason_not_to_wrap(const DryRun *run) {
    if (!dry_run_has_step(run, "fatbinary", "--embedded-fatbin"))
        return "there is no host code to launch from";
    if (dry_run_has_step(run, "fatbinary", "kind=nvvm")) return "link-time optimisation makes the code later";
    if (dry_run_has_step(run, "fatbinary", "--dont-merge-basicblocks")) return "this is a debug build";
    return NULL;
}

static const char *compiler_to_start(Arena *arena, const Compilation *compilation, const DryRun *run,
                                     const Workspace *workspace) {
    if (!native_is_asked_for(run)) return compilation->compiler;
    const char *link = native_link_compiler(arena, run, compilation->compiler, workspace->folder);
    if (!link && compilation->prints_remarks)
        note("nothing is moved: with a script in front of nvcc, give -arch=native on the command line");
    return link ? link : compilation->compiler;
}

// With its profile, nvcc puts its own folder first in PATH. So it runs without one, and is given the
// variables that the profile would have set.
static Process wrapped_process(Arena *arena, const Compilation *compilation, const DryRun *run,
                               const Workspace *workspace) {
    Process process = {0};
    VEC_PUSH(arena, &process.arguments, compiler_to_start(arena, compilation, run, workspace));
    if (!has_argument(compilation, "-noprof --dont-use-profile")) {
        const char *libdevice = dry_run_variable(run, "NVVMIR_LIBRARY_DIR"),
                   *top = dry_run_variable(run, "TOP");
        VEC_PUSH(arena, &process.arguments, "-noprof");
        if (!has_argument(compilation, "-ldir --libdevice-directory"))
            VEC_PUSH(arena, &process.arguments,
                     arena_printf(arena, "-ldir=%s%s",
                                  libdevice ? libdevice
                                  : top     ? top
                                            : "",
                                  libdevice ? "" : "/nvvm/libdevice"));
    }
    // No cache stores the decisions, or knows which GPU is meant by -arch=native.
    if (workspace->wants_decisions || native_is_asked_for(run))
        cache_bypass(arena, &process);
    else
        cache_add_key(arena, compilation, &process);
    add_user_arguments(arena, compilation, &process);
    VEC_EACH (variable, &run->variables) {
        // NVCC_APPEND_FLAGS and its kin come from our own environment, and are only echoed, in quotes.
        if (!str_starts_with(str_of(*variable), "NVCC_")) VEC_PUSH(arena, &process.variables, *variable);
        // Build systems read the toolkit's layout from these lines.
        if (has_argument(compilation, "-v --verbose")) fprintf(stderr, "#$ %s\n", *variable);
    }
    VEC_PUSH(arena, &process.variables,
             arena_printf(arena, "PATH=%s:%s", workspace->folder, workspace->tool_path));
    VEC_PUSH(arena, &process.variables, arena_printf(arena, WORKSPACE_VARIABLE "=%s", workspace->folder));
    // nvcc's own temporary files then go with ours, even if it is killed. Those of a program must not.
    if (!has_argument(compilation, "-run --run"))
        VEC_PUSH(arena, &process.variables, arena_printf(arena, "TMPDIR=%s", workspace->folder));
    return process;
}

// Whether nvcc got as far as it would have alone, which spares most failed builds a second run.
static bool failure_is_the_users(Arena *arena, const Process *wrapped, const Workspace *workspace) {
    return !workspace_was_changed(arena, workspace) &&
           nvcc_dry_run(arena, wrapped, &(DryRun){0}, &(Error){0});
}

// If plain nvcc succeeds where we failed, the fault was ours.
static bool plain_nvcc_succeeds(Arena *arena, const Compilation *compilation, const Workspace *workspace,
                                Str *messages) {
    if (has_argument(compilation, "-run --run")) return false;
    Process process = plain_process(arena, compilation);
    process.capture = true;
    VEC_PUSH(arena, &process.variables, arena_printf(arena, "TMPDIR=%s", workspace->folder));
    ProcessResult result;
    if (!process_run(arena, &process, &result, &(Error){0}) || result.status != 0) return false;
    *messages = result.errors;
    return true;
}

// Messages are held back until it is known whose they are. A terminal gets them at once, and in colour.
static bool holds_messages_back(const Compilation *compilation) {
    return !isatty(STDERR_FILENO) && !has_argument(compilation, "-run --run");
}

// So that a new kernfit or a new plan rebuilds.
static void list_prerequisites(Arena *arena, const Compilation *compilation, const DryRun *run) {
    char self[PATH_MAX];
    Error error;
    if (realpath("/proc/self/exe", self) && !depfiles_add(arena, run, self, &error))
        note("%s", error.message);
    // The tuner's trial plans are gone by the next build.
    if (compilation->plan_path && !getenv(TUNE_TRIAL_VARIABLE) &&
        !depfiles_add(arena, run, compilation->plan_path, &error))
        note("%s", error.message);
}

static ProcessResult run_wrapped(Arena *arena, const Compilation *compilation, const DryRun *run,
                                 const Workspace *workspace) {
    Process nvcc = wrapped_process(arena, compilation, run, workspace);
    Process process = behind_cache(arena, compilation, nvcc);
    if (holds_messages_back(compilation))
        process.errors_path = arena_printf(arena, "%s/messages", workspace->folder);
    ProcessResult result;
    Error error;
    if (!process_run(arena, &process, &result, &error)) {
        if (!process_pending_signal()) note("%s", error.message);
        return (ProcessResult){.status = CANNOT_RUN};
    }
    const char *refusal = workspace_refusal(arena, workspace);
    if (refusal) {
        note("%s", refusal);
        return (ProcessResult){.status = CANNOT_RUN};
    }
    Str messages = {0};
    if (process.errors_path) file_read(arena, process.errors_path, &messages, &error);
    bool was_our_fault = result.status != 0 && !failure_is_the_users(arena, &nvcc, workspace) &&
                         plain_nvcc_succeeds(arena, compilation, workspace, &messages);
    if (process.errors_path && messages.size) fwrite(messages.data, 1, messages.size, stderr);
    if (result.status == 0 || was_our_fault) list_prerequisites(arena, compilation, run);
    if (was_our_fault) {
        note("the build failed with our changes, and was done again with plain nvcc");
        bool is_reported = report(arena, compilation, run, json_array(), "the build failed with our changes");
        return (ProcessResult){.status = is_reported ? 0 : CANNOT_RUN};
    }
    const char *reason = NULL;
    if (result.status == 0 && workspace->wants_decisions && !workspace_was_used(arena, workspace))
        reason = "what stands in for nvcc caches or runs its steps itself, as sccache does";
    if (reason && compilation->prints_remarks) note("nothing is moved: %s", reason);
    json_t *kernels = json_array();
    if (result.status == 0) workspace_collect_decisions(arena, workspace, kernels);
    if (process_pending_signal())
        json_decref(kernels);
    else if (!report(arena, compilation, run, kernels, reason) && result.status == 0)
        result.status = CANNOT_RUN;
    return result;
}

static bool ask_for_steps(Arena *arena, const Compilation *compilation, DryRun *run) {
    Process plain = plain_process(arena, compilation);
    return nvcc_dry_run(arena, &plain, run, &(Error){0});
}

// It is kept only if nvcc would take the same steps: a variable or a script may add an -arch of its own.
static void spell_out_native(Arena *arena, Compilation *compilation, DryRun *run) {
    Compilation spelled = *compilation;
    DryRun again;
    if (!native_spell_out(arena, run, &spelled.arguments) || !ask_for_steps(arena, &spelled, &again) ||
        !dry_runs_agree(run, &again))
        return;
    *compilation = spelled;
    *run = again;
}

// nvcc's steps also name the files that the command line only implies, such as a.out.
static bool may_write_json(Arena *arena, const Compilation *compilation, const DryRun *run) {
    if (!compilation->json_path) return true;
    StringVec uses = {0};
    if (compilation->plan_path) VEC_PUSH(arena, &uses, compilation->plan_path);
    arguments_add_paths(arena, &compilation->arguments, &uses);
    VEC_EACH (step, &run->steps) {
        StringVec words = shell_words(arena, str_of(*step));
        arguments_add_paths(arena, &words, &uses);
    }
    Error error;
    if (outputs_check(arena, &(Output){"--json-out", compilation->json_path, OUTPUT_JSON}, 1, &uses, &error))
        return true;
    note("%s", error.message);
    return false;
}

int wrapper_run(Arena *arena, Compilation *compilation) {
    // ccache's key would hold neither the plan nor the real compiler. When it cannot preprocess a source, it
    // compiles that without the cache.
    if (has_argument(compilation, "-E") && cache_is_caller(arena)) {
        note("ccache must come after kernfit, as in 'kernfit ccache nvcc'");
        return CANNOT_RUN;
    }
    const char *reason = reason_not_to_ask(compilation);
    DryRun run = {0};
    if (!reason && !ask_for_steps(arena, compilation, &run)) reason = "nvcc rejects the command";
    if (!may_write_json(arena, compilation, &run)) return CANNOT_RUN;
    if (reason) return pass_through(arena, compilation, &run, reason);
    if (!dry_run_has_step(&run, "cicc", ""))
        return pass_through(arena, compilation, &run, "no CUDA source is compiled");
    reason = reason_not_to_wrap(&run);
    if (reason && compilation->prints_remarks) note("nothing is moved: %s", reason);
    if (reason) return pass_through(arena, compilation, &run, reason);
    // ccache waits only for a result that it will store. Any object that we gave it would be served again.
    if (cache_is_caller(arena) && !cache_caller_has_key(arena, compilation)) {
        note("ccache would store this object without kernfit's settings in its key; use 'kernfit ccache "
             "nvcc', "
             "or list kernfit and any plan in CCACHE_EXTRAFILES");
        return CANNOT_RUN;
    }
    if (native_is_asked_for(&run)) spell_out_native(arena, compilation, &run);

    const char *profile_path = dry_run_variable(&run, "PATH"), *own_path = getenv("PATH");
    Workspace workspace = {.tool_path = profile_path ? profile_path
                                        : own_path   ? own_path
                                                     : "",
                           .options = compilation->options,
                           .plan_path = compilation->plan_path,
                           .wants_decisions = compilation->prints_remarks || compilation->json_path ||
                                              getenv(TUNE_VARIABLE)};
    Error error;
    process_defer_signals();
    if (!workspace_create(arena, &workspace, &error)) {
        process_resume_signals();
        note("%s; using plain nvcc", error.message);
        return pass_through(arena, compilation, &run, error.message);
    }
    ProcessResult result = run_wrapped(arena, compilation, &run, &workspace);
    workspace_remove(&workspace);
    process_resume_signals();
    if (result.signal) raise(result.signal);
    return result.status;
}
