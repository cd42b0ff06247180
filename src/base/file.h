// Whole files, paths and temporary folders.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"

// Reads a file, or standard input for "-". A NUL follows the contents.
bool file_read(Arena *arena, const char *path, Str *contents, Error *error);
// Replaces a regular file atomically, so a failure leaves the old contents. "-" is standard output.
bool file_write(const char *path, Str contents, Error *error);
bool file_exists(const char *path);

// The part after the last slash.
const char *path_name(const char *path);
// The part before the last slash, or ".".
const char *path_folder(Arena *arena, const char *path);

// Makes a private folder under $TMPDIR or /tmp, and gives its absolute path.
bool temp_folder_create(Arena *arena, const char **path, Error *error);
// Removes a folder and everything in it, without following links.
void folder_remove(const char *path);
