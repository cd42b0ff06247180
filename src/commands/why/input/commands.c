#include "commands/why/input/commands.h"

#include "base/file.h"
#include "base/process.h"
#include "toolchain/compile_commands.h"
#include "toolchain/locate.h"

// CUDA 12 and 13 both know this one.
static const char default_arch[] = "sm_80";

static int arch_number(const char *name) {
    int number = 0;
    arch_parse_name(str_of(name), &number, NULL);
    return number;
}

static const char *newest_arch(Inquiry *inquiry, const StringVec *archs) {
    const char *newest = archs->items[0];
    bool is_one = true;
    VEC_EACH (arch, archs) {
        is_one &= arch_number(*arch) == arch_number(newest);
        if (arch_number(*arch) > arch_number(newest) ||
            (arch_number(*arch) == arch_number(newest) && strlen(*arch) > strlen(newest)))
            newest = *arch;
    }
    if (!is_one)
        inquiry_note(inquiry,
                     "the flags name several architectures; this is for %s, and --arch chooses another",
                     newest);
    return newest;
}

static const char *machine_arch(Inquiry *inquiry) {
    LocalGpu gpu;
    if (!locate_gpu(&gpu)) {
        inquiry_note(
            inquiry,
            "no architecture was given and no GPU was found, so this is for %s; --arch chooses another",
            default_arch);
        return default_arch;
    }
    const char *arch = arena_strdup(inquiry->arena, arch_name(gpu.arch, 0).text);
    inquiry_note(inquiry, "this is for %s, the %s in this machine; --arch chooses another", arch, gpu.name);
    return arch;
}

static bool add_project(Inquiry *inquiry, const StringVec *paths, SourceJobs *jobs, Error *error) {
    Arena *arena = inquiry->arena;
    NvccCommands commands;
    if (!compile_commands_read(arena, inquiry->options->build, &commands, error)) return false;
    VEC_EACH (command, &commands)
        VEC_PUSH(arena, jobs,
                 (SourceJob){*command, path_for_people(arena, command->source), .is_asked = !paths->count});
    bool needs_link = false;
    VEC_EACH (path, paths) {
        const char *wanted = nvcc_command_path(arena, &(NvccCommand){0}, *path);
        SourceJob *found = NULL;
        VEC_EACH (job, jobs)
            if (!found && strcmp(job->command.source, wanted) == 0) found = job;
        if (!found)
            return FAIL(error, "%s is not among the files that %s has an nvcc command for", *path,
                        inquiry->options->build);
        found->is_asked = true;
        needs_link |= found->command.is_relocatable;
    }
    size_t kept = 0;
    VEC_EACH (job, jobs)
        if (job->is_asked || (needs_link && job->command.is_relocatable)) jobs->items[kept++] = *job;
    jobs->count = kept;
    return true;
}

// A project's own compiler is best, but its build may have been configured on another machine.
static bool find_compiler(Inquiry *inquiry, NvccCommand *command, Error *error) {
    const char *named = command->compiler;
    if (named && named[0] != '/' && strchr(named, '/'))
        named = arena_printf(inquiry->arena, "%s/%s", command->folder, named);
    command->compiler = named ? process_find(inquiry->arena, named) : NULL;
    if (command->compiler) return true;
    if (!locate_tool(inquiry->arena, "nvcc", &command->compiler, error)) return false;
    if (named && strchr(named, '/'))
        inquiry_note(inquiry, "there is no %s, so %s was used", named, command->compiler);
    return true;
}

bool commands_choose(Inquiry *inquiry, const StringVec *paths, SourceJobs *jobs, Error *error) {
    const WhyOptions *options = inquiry->options;
    if (options->build && !add_project(inquiry, paths, jobs, error)) return false;
    for (size_t i = 0; !options->build && i < paths->count; i++)
        VEC_PUSH(inquiry->arena, jobs,
                 (SourceJob){{.source = paths->items[i]}, paths->items[i], .is_asked = true});
    const char *fallback = NULL;
    VEC_EACH (job, jobs) {
        if (!nvcc_command_add(inquiry->arena, &job->command, &options->flags, error) ||
            !find_compiler(inquiry, &job->command, error))
            return false;
        job->arch = options->arch              ? options->arch
                    : job->command.archs.count ? newest_arch(inquiry, &job->command.archs)
                                               : fallback;
        if (!job->arch) job->arch = fallback = machine_arch(inquiry);
    }
    return true;
}
