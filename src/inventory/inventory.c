// Tells what kind of thing each input is, and reads folders, logs and reports.
#include "inventory/inventory.h"

#include "base/file.h"
#include "binary/archive.h"
#include "binary/bytes.h"
#include "binary/container.h"
#include "binary/elf_view.h"
#include "binary/log_text.h"
#include "binary/ptxas_log.h"
#include "binary/zip.h"
#include "inventory/collect.h"
#include "inventory/saved_report.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DEEPEST_FOLDER_NESTING = 64 };

// That is no problem by itself, as the file may never have held a kernel.
static void add_damaged(Inventory *inventory, const char *name, const char *damage) {
    VEC_PUSH(inventory->arena, &inventory->unread,
             (UnreadCode){arena_strdup(inventory->arena, name), UNKNOWN, true, .damage = damage});
}

static void add_log(Inventory *inventory, Arena *scratch, const char *name, Str text) {
    PtxasLog log = ptxas_log_read(scratch, text);
    VEC_EACH (kernel, &log.kernels) collect_kernel(inventory, *kernel, name);
    collect_diagnostics(inventory, name, &log);
    if (log.kernels.count && log_text_is_cut(scratch, text))
        add_damaged(inventory, name, "ends in the middle of a line");
    bool lacks_kernels = log.message_count && !log.kernels.count && !log.has_failed;
    // Warnings alone are an answer, and were read in full.
    inventory->understood_problems += lacks_kernels && log.diagnostics.count && !log.first_mixed_line;
    if (log.first_mixed_line)
        collect_problem(
            inventory,
            "%s: mixed: from line %zu, parallel jobs have interleaved their lines beyond telling, so some "
            "figures are unknown; read the binary instead, or build with -j1 or make -O",
            name, log.first_mixed_line);
    else if (lacks_kernels)
        collect_problem(inventory, "%s: the log names no kernel (with -Xptxas -v, a build lists each one)",
                        name);
    else if (!log.message_count)
        collect_problem(
            inventory,
            "%s: unrecognised: the text has no lines from 'ptxas -v' (build with -Xptxas -v and capture "
            "stderr), and is neither PTX nor a JSON report",
            name);
}

static bool fits(Inventory *inventory, const char *name, FileKind kind, uint64_t bytes) {
    Error error;
    if (file_check_size(name, kind, bytes, &error)) return true;
    collect_problem(inventory, "%s", error.message);
    return false;
}

static void add_saved_report(Inventory *inventory, Arena *scratch, const char *name, Str text) {
    if (!fits(inventory, name, FILE_JSON, text.size)) return;
    KernelVec kernels = {0};
    Error error;
    StringVec problems = {0};
    if (!saved_report_read(scratch, text, &kernels, &problems, &error))
        collect_problem(inventory, "%s: %s", name, error.message);
    VEC_EACH (problem, &problems)
        collect_problem(inventory, "%s: incomplete when it was written: %s", name, *problem);
    VEC_EACH (kernel, &kernels)
        collect_kernel(inventory, *kernel,
                       kernel->file ? arena_strdup(inventory->arena, kernel->file) : name);
}

static bool is_text(Str bytes) {
    enum { SAMPLE = 4096 };
    Str sample = {bytes.data, bytes.size < SAMPLE ? bytes.size : SAMPLE};
    // A terminal capture can have a stray NUL in it.
    return text_is_utf16(bytes) || !memchr(sample.data, '\0', sample.size) ||
           str_contains(sample, "ptxas info");
}

static void add_contents(Inventory *inventory, Arena *scratch, const char *name, const Mapping *file) {
    Str bytes = file->bytes;
    bool is_built = !bytes.size || container_has_magic(bytes) || zip_has_magic(bytes) || !is_text(bytes);
    if (!fits(inventory, name, is_built ? FILE_BUILT : FILE_TEXT, bytes.size)) return;
    if (is_built) {
        if (!collect_binary(inventory, name, file, (Str){0}))
            collect_problem(inventory, "%s: %s", name, container_why_empty(bytes));
        return;
    }
    Str text = text_decode(scratch, bytes);
    Image target;
    inventory->may_hide_images = true;
    if (!str_trim(text).size)
        collect_problem(inventory, "%s: empty: it has only blank lines", name);
    else if (path_has_extension(name, ".py"))
        collect_problem(inventory, "%s: unrecognised: " PYTHON_IS_NO_INPUT, name);
    else if (saved_report_is_one(text))
        add_saved_report(inventory, scratch, name, text);
    else if (ptx_target(text, &target) || str_ends_with(str_of(name), ".ptx"))
        collect_ptx(inventory, name, text, &inventory->options->compiler_flags);
    else
        add_log(inventory, scratch, name, text);
}

static Stage stage_of(Str bytes) {
    if (archive_has_magic(bytes)) return STAGE_ARCHIVE;
    bool is_linked = elf_view_has_magic(bytes) && !elf_view_is_cubin(bytes) &&
                     bytes_u16(bytes, offsetof(Elf64_Ehdr, e_type)) != ET_REL;
    return is_linked ? STAGE_PROGRAM : STAGE_OBJECT;
}

// What a compiler that was killed leaves, or a crash of the machine.
static bool lacks_header(Str bytes) {
    return bytes.size < EI_NIDENT ? !container_has_magic(bytes)
                                  : !bytes.data[0] || (elf_view_has_magic(bytes) &&
                                                       !bytes_u16(bytes, offsetof(Elf64_Ehdr, e_type)));
}

static bool add_built_file(Inventory *inventory, const char *name, const Mapping *file) {
    if (container_has_built_name(name) && lacks_header(file->bytes))
        add_damaged(inventory, name, file->bytes.size ? "is damaged" : "is empty");
    if (!container_has_magic(file->bytes) || !fits(inventory, name, FILE_BUILT, file->bytes.size))
        return false;
    inventory->stage = stage_of(file->bytes);
    bool found = collect_binary(inventory, name, file, (Str){0});
    inventory->stage = STAGE_NAMED;
    return found;
}

// In a folder, only built files count, and one without device code is no fault.
static bool add_file(Inventory *inventory, const char *path, bool is_in_folder) {
    Arena scratch = {0};
    Mapping file;
    Error error;
    bool found = true;
    const char *name = strcmp(path, "-") == 0 ? "(standard input)" : arena_strdup(inventory->arena, path);
    if (!mapping_open(&scratch, path, &file, &error))
        collect_problem(inventory, "%s", error.message);
    else if (is_in_folder)
        found = add_built_file(inventory, name, &file);
    else
        add_contents(inventory, &scratch, name, &file);
    mapping_close(&file);
    arena_free(&scratch);
    return found;
}

typedef struct {
    Inventory *inventory;
    Arena arena;
    Map seen; // files by identity: a library has several names
    StringVec links;
    bool found;
} FolderWalk;

static void visit_file(FolderWalk *walk, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && container_has_built_name(path)) add_damaged(walk->inventory, path, "is a broken link");
    if (!exists || !S_ISREG(status.st_mode)) return;
    Str identity =
        str_of(arena_printf(&walk->arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
    if (map_get(&walk->seen, identity) >= 0) return;
    map_put(&walk->arena, &walk->seen, identity, 1);
    walk->found |= add_file(walk->inventory, path, true);
}

// Hidden entries hold version control and environments, and CMake builds kernels of its own to probe nvcc.
static int is_worth_visiting(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "CompilerIdCUDA") != 0 &&
           !str_starts_with(str_of(entry->d_name), "CMakeDetermineCompilerABI");
}

// FetchContent keeps other projects' sources in the build folder, with their test files.
static bool is_fetched_source(const char *folder, const char *path) {
    return strcmp(path_name(folder), "_deps") == 0 && str_ends_with(str_of(path), "-src");
}

static void visit_folder(FolderWalk *walk, const char *folder, int depth) {
    struct dirent **entries = NULL;
    int count = depth < DEEPEST_FOLDER_NESTING ? scandir(folder, &entries, is_worth_visiting, alphasort) : 0;
    if (count < 0) collect_problem(walk->inventory, "cannot read %s: %s", folder, strerror(errno));
    if (depth >= DEEPEST_FOLDER_NESTING)
        collect_problem(walk->inventory, "%s: too deep: folders are nested more than %d deep", folder,
                        DEEPEST_FOLDER_NESTING);
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(&walk->arena, "%s%s%s", folder,
                                        str_ends_with(str_of(folder), "/") ? "" : "/", entries[i]->d_name);
        free(entries[i]);
        struct stat status;
        if (is_fetched_source(folder, path) || lstat(path, &status) != 0) continue;
        if (S_ISDIR(status.st_mode))
            visit_folder(walk, path, depth + 1);
        else if (S_ISLNK(status.st_mode))
            VEC_PUSH(&walk->arena, &walk->links, path);
        else
            visit_file(walk, path);
    }
    free(entries);
}

static void add_folder(Inventory *inventory, const char *folder) {
    FolderWalk walk = {.inventory = inventory};
    size_t problems = inventory->problems.count;
    visit_folder(&walk, folder, 0);
    // Links come last, so that a file is reported under its own name.
    VEC_EACH (link, &walk.links) visit_file(&walk, *link);
    if (!walk.found && inventory->problems.count == problems)
        collect_problem(
            inventory,
            "%s: host-only: no built file in the folder holds CUDA device code (name wheels, sources and "
            "logs one by one)",
            folder);
    arena_free(&walk.arena);
}

static bool is_source(const Inventory *inventory, const char *path) {
    const char *extension = strrchr(path, '.');
    if (!extension) return false;
    // Other sources hold kernels only if the flags say -x cu.
    return strcmp(extension, ".cu") == 0 || (inventory->options->compiler_flags.count &&
                                             str_in(str_of(extension), ".cuh .cpp .cc .cxx .c .h .hpp"));
}

void inventory_add(Inventory *inventory, const char *path) {
    struct stat status;
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        add_folder(inventory, path);
    else if (!exists || !status.st_size || !is_source(inventory, path))
        add_file(inventory, path, false);
    else if (fits(inventory, path, FILE_SOURCE, (uint64_t)status.st_size))
        collect_source(inventory, arena_strdup(inventory->arena, path));
}
