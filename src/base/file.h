// Whole files, paths and temporary folders.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"

// Each has a limit to its size, which docs/formats.md states.
typedef enum {
    FILE_BUILT,
    FILE_PIPED, // of any kind, since its size shows only when all of it is in memory
    FILE_TEXT,  // PTX and logs
    FILE_JSON,
    FILE_SOURCE,
    FILE_SETTINGS, // plans, rules and options files
} FileKind;

// The error reads "NAME: too large: ...".
bool file_check_size(const char *name, FileKind kind, uint64_t bytes, Error *error);

// Reads a file, or standard input for "-". A NUL follows the contents.
bool file_read_as(Arena *arena, const char *path, FileKind kind, Str *contents, Error *error);
// The same for FILE_BUILT: whatever a tool has made.
bool file_read(Arena *arena, const char *path, Str *contents, Error *error);
// Replaces a regular file atomically, so a failure leaves the old contents. "-" is standard output.
bool file_write(const char *path, Str contents, Error *error);
bool file_exists(const char *path);
// The descriptor of standard output or error, if the path leads to where that goes; else -1.
int file_standard_stream(const char *path);

// The part after the last slash.
const char *path_name(const char *path);
// The part before the last slash, or ".".
const char *path_folder(Arena *arena, const char *path);
// With links resolved, as far as the file or its folder exists.
const char *path_resolved(Arena *arena, const char *path);
// Whether the name ends in one of the space-separated `extensions`, such as ".cu .cuh".
bool path_has_extension(const char *path, const char *extensions);

// Makes a private folder under $TMPDIR or /tmp, and gives its absolute path.
bool temp_folder_create(Arena *arena, const char **path, Error *error);
// Removes a folder and everything in it, without following links.
void folder_remove(const char *path);

// Whether a source file belongs to the CUDA toolkit, the system, Warp, Numba or CuPy, and so not to the user.
bool path_is_library_header(Arena *arena, const char *path);
