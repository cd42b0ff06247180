#include "commands/nvcc/workspace.h"

#include "base/file.h"
#include "commands/nvcc/units.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *path_in(Arena *arena, const Workspace *workspace, const char *name) {
    return arena_printf(arena, "%s/%s", workspace->folder, name);
}

// Paths need not be UTF-8, which JSON would insist on, so records are fields that each end in NUL.
static bool save_fields(const char *path, const char *const *fields, size_t count, Error *error) {
    Buffer text = {0};
    for (size_t i = 0; i < count; i++) buffer_add(&text, (Str){fields[i], strlen(fields[i]) + 1});
    bool saved = file_write(path, buffer_view(&text), error);
    buffer_free(&text);
    return saved;
}

static bool load_fields(Arena *arena, const char *path, const char **fields, size_t count, Error *error) {
    Str text;
    if (!file_read(arena, path, &text, error)) return false;
    for (size_t i = 0; i < count; i++) {
        if (!text.size) return FAIL(error, "%s is incomplete", path);
        fields[i] = str_split(&text, '\0').data;
    }
    return true;
}

static bool link_shims(Arena *arena, const Workspace *workspace, Error *error) {
    char self[PATH_MAX];
    if (strchr(workspace->folder, ':')) return FAIL(error, "%s cannot be put in PATH", workspace->folder);
    if (!realpath("/proc/self/exe", self) || symlink(self, path_in(arena, workspace, "ptxas")) != 0 ||
        symlink(self, path_in(arena, workspace, "fatbinary")) != 0)
        return FAIL(error, "cannot make links in %s: %s", workspace->folder, strerror(errno));
    return true;
}

bool workspace_create(Arena *arena, Workspace *workspace, Error *error) {
    if (!temp_folder_create(arena, &workspace->folder, error)) return false;
    const char *settings[] = {
        workspace->tool_path, workspace->options.is_forced ? placement_name(workspace->options.forced) : "",
        workspace->wants_decisions ? "decisions" : "", workspace->plan_path ? workspace->plan_path : ""};
    if (link_shims(arena, workspace, error) &&
        save_fields(path_in(arena, workspace, "settings"), settings, COUNT_OF(settings), error))
        return true;
    workspace_remove(workspace);
    return false;
}

bool workspace_open(Arena *arena, Workspace *workspace, Error *error) {
    *workspace = (Workspace){.folder = getenv(WORKSPACE_VARIABLE), .options.slab_source = SLAB_FROM_RUNTIME};
    const char *settings[4];
    if (!load_fields(arena, path_in(arena, workspace, "settings"), settings, COUNT_OF(settings), error))
        return false;
    workspace->tool_path = settings[0];
    workspace->options.is_forced = placement_parse(settings[1], &workspace->options.forced);
    workspace->wants_decisions = *settings[2];
    if (!*settings[3]) return true;
    Plan *plan = ARENA_NEW(arena, Plan);
    workspace->options.plan = plan;
    return plan_read(arena, settings[3], plan, error);
}

void workspace_remove(const Workspace *workspace) {
    // After an interrupt, a compiler that is still dying may add a file.
    for (int attempt = 0; attempt < 20 && file_exists(workspace->folder); attempt++) {
        if (attempt) usleep(20000);
        folder_remove(workspace->folder);
    }
}

const char *workspace_stem(Arena *arena, const Workspace *workspace, const char *file) {
    return arena_printf(arena, "%s/%016" PRIx64, workspace->folder, str_hash(str_of(file)));
}

static const char *outcome_path(Arena *arena, const Workspace *workspace, const char *cubin) {
    return arena_printf(arena, "%s.outcome", workspace_stem(arena, workspace, cubin));
}

bool workspace_save_outcome(Arena *arena, const Workspace *workspace, const char *cubin,
                            const Outcome *outcome, Error *error) {
    ArchName arch = arch_name(outcome->arch, 0);
    const char *fields[] = {outcome->source, arch.text, outcome->portable_ptx ? outcome->portable_ptx : "",
                            outcome->manifest ? outcome->manifest : ""};
    return save_fields(outcome_path(arena, workspace, cubin), fields, COUNT_OF(fields), error);
}

bool workspace_take_outcome(Arena *arena, const Workspace *workspace, const char *cubin, Outcome *outcome) {
    const char *path = outcome_path(arena, workspace, cubin), *fields[4];
    if (!load_fields(arena, path, fields, COUNT_OF(fields), &(Error){0})) return false;
    unlink(path);
    *outcome = (Outcome){fields[0], 0, *fields[2] ? fields[2] : NULL, *fields[3] ? fields[3] : NULL};
    arch_parse_name(str_of(fields[1]), &outcome->arch, NULL);
    return true;
}

bool workspace_save_decisions(Arena *arena, const Workspace *workspace, const char *ptx_path, json_t *kernels,
                              Error *error) {
    size_t index = 0;
    json_t *kernel = NULL;
    json_array_foreach (kernels, index, kernel) json_set_text(kernel, "source", unit_ptx_name(ptx_path));
    // Named by their contents, which orders them the same way in every build.
    char *text = json_dumps(kernels, JSON_COMPACT);
    const char *arch = json_string_value(json_object_get(json_array_get(kernels, 0), "arch"));
    const char *name = arena_printf(arena, "%s-%016" PRIx64 ".decisions", arch ? arch : "",
                                    str_hash(str_of(text ? text : "")));
    free(text);
    return json_save(kernels, path_in(arena, workspace, name), error);
}

static int is_decisions_file(const struct dirent *entry) {
    return str_ends_with(str_of(entry->d_name), ".decisions");
}

void workspace_collect_decisions(Arena *arena, const Workspace *workspace, json_t *kernels) {
    struct dirent **entries = NULL;
    int count = scandir(workspace->folder, &entries, is_decisions_file, versionsort);
    for (int i = 0; i < count; i++) {
        json_t *saved = json_load_file(path_in(arena, workspace, entries[i]->d_name), 0, NULL);
        json_array_extend(kernels, saved);
        json_decref(saved);
        free(entries[i]);
    }
    free(entries);
}

void workspace_mark_used(Arena *arena, const Workspace *workspace) {
    file_write(path_in(arena, workspace, "used"), str_of(""), &(Error){0});
}

bool workspace_was_used(Arena *arena, const Workspace *workspace) {
    return file_exists(path_in(arena, workspace, "used"));
}

void workspace_mark_changed(Arena *arena, const Workspace *workspace) {
    file_write(path_in(arena, workspace, "changed"), str_of(""), &(Error){0});
}

bool workspace_was_changed(Arena *arena, const Workspace *workspace) {
    return file_exists(path_in(arena, workspace, "changed"));
}

bool workspace_save_refusal(Arena *arena, const Workspace *workspace, const char *message, Error *error) {
    return save_fields(path_in(arena, workspace, "refusal"), &message, 1, error);
}

const char *workspace_refusal(Arena *arena, const Workspace *workspace) {
    const char *message = NULL;
    return load_fields(arena, path_in(arena, workspace, "refusal"), &message, 1, &(Error){0}) ? message
                                                                                              : NULL;
}
