// The simple way through a built file: each piece of device code in turn, unpacked.
#pragma once
#include "binary/device_code.h"

typedef struct {
    void *context;
    // Asked before anything is unpacked; NULL takes every cubin and PTX. LTO code cannot be unpacked and
    // is never offered. Mind `superseded`: such a cubin repeats kernels with their figures before linking.
    bool (*wants)(void *context, const DeviceCode *code);
    // `bytes` is a cubin or PTX text, without a NUL after it. It and `code` last only until this returns.
    void (*on_code)(void *context, const DeviceCode *code, Str bytes);
} CodeVisitor;

// Visits what can be read even of a damaged file, and then fails with the first problem. It also fails,
// saying why, if the file holds no device code at all.
bool walk_device_code(const char *path, const CodeVisitor *visitor, Error *error);
