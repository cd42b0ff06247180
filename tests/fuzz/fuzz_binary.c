// Host files, archives, fatbins and cubins.
#include "fuzz.h"

#include "binary/container.h"
#include "binary/cubin.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { LARGEST_UNPACKED = 1 << 22 };
    Str input = {(const char *)data, size};
    if (str_contains(input, "!<thin>")) return 0; // it would name other files on this machine
    Arena arena = {0};
    Unpacker unpacker = {0};
    Container container = container_read(&arena, "input", input);
    VEC_EACH (code, &container.codes) {
        Str bytes;
        Cubin cubin;
        Error error;
        if (code->unpacked_size <= LARGEST_UNPACKED && device_code_unpack(code, &unpacker, &bytes, &error) &&
            code->kind == CODE_CUBIN && cubin_read(&arena, bytes, &cubin, &error))
            use_kernels(&arena, &cubin.kernels);
    }
    container_why_empty(input);
    container_close(&container);
    unpacker_free(&unpacker);
    arena_free(&arena);
    return 0;
}
