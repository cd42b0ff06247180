#include "gpu/arch.h"

#include "base/buffer.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { KIB = 1024 };

// The figures are those of the CUDA C++ Programming Guide's technical specifications, of CCCL's
// arch_traits.h and, for the allocation units, of the occupancy calculator.
// clang-format off
#define TESLA(sm, threads, registers, unit) {                                                               \
    .number = (sm), .threads_per_block = 512, .threads_per_sm = (threads), .blocks_per_sm = 8,              \
    .max_block = {512, 512, 64}, .max_grid = {65535, 65535, 1},                                             \
    .registers_per_thread = 124, .registers_per_block = (registers), .registers_per_sm = (registers),       \
    .register_unit = (unit), .register_partitions = 2,                                                      \
    .shared_per_block = 16 * KIB, .shared_opt_in = 16 * KIB, .shared_per_sm = 16 * KIB, .shared_unit = 512, \
    .local_per_thread = 16 * KIB}

#define SINCE_FERMI(sm, threads, blocks, shared_kib, opt_in_kib)                                            \
    .number = (sm), .threads_per_block = 1024, .threads_per_sm = (threads), .blocks_per_sm = (blocks),      \
    .max_block = {1024, 1024, 64}, .max_grid = {(sm) < 30 ? 65535 : INT32_MAX, 65535, 65535},               \
    .shared_per_block = 48 * KIB, .shared_opt_in = (opt_in_kib) * KIB, .shared_per_sm = (shared_kib) * KIB, \
    .local_per_thread = 512 * KIB

#define FERMI(sm) {SINCE_FERMI(sm, 1536, 8, 48, 48),                                                        \
    .registers_per_thread = 63, .registers_per_block = 32768, .registers_per_sm = 32768,                    \
    .register_unit = 64, .register_partitions = 2, .shared_unit = 128}

#define KEPLER(sm, shared_kib, thread_registers, block_registers, sm_registers) {                           \
    SINCE_FERMI(sm, 2048, 16, shared_kib, 48), .registers_per_thread = (thread_registers),                  \
    .registers_per_block = (block_registers), .registers_per_sm = (sm_registers),                           \
    .register_unit = 256, .register_partitions = 4, .shared_unit = 256}

#define SINCE_MAXWELL(sm, threads, blocks, shared_kib, opt_in_kib, block_registers, barriers) {             \
    SINCE_FERMI(sm, threads, blocks, shared_kib, opt_in_kib),                                               \
    .registers_per_thread = 255, .registers_per_block = (block_registers), .registers_per_sm = 65536,       \
    .register_unit = 256, .register_partitions = (sm) == 60 ? 2 : 4,                                        \
    .shared_reserved = (sm) < 80 ? 0 : KIB, .shared_unit = (sm) < 80 ? 256 : 128,                           \
    .barriers_per_sm = (barriers), .cluster_blocks = (sm) < 90 ? 0 : 8}

static const Arch table[] = {
    TESLA(10,  768,  8192, 256),
    TESLA(11,  768,  8192, 256),
    TESLA(12, 1024, 16384, 512),
    TESLA(13, 1024, 16384, 512),
    FERMI(20),
    FERMI(21),
    KEPLER(30,  48,  63, 65536,  65536),
    KEPLER(32,  48, 255, 32768,  65536),
    KEPLER(35,  48, 255, 65536,  65536),
    KEPLER(37, 112, 255, 65536, 131072),
    // Number; an SM's threads, blocks and shared KiB; a block's opt-in KiB and registers; an SM's barriers.
    SINCE_MAXWELL( 50, 2048, 32,  64,  48, 65536,  0),
    SINCE_MAXWELL( 52, 2048, 32,  96,  48, 65536,  0),
    SINCE_MAXWELL( 53, 2048, 32,  64,  48, 32768,  0),
    SINCE_MAXWELL( 60, 2048, 32,  64,  48, 65536,  0),
    SINCE_MAXWELL( 61, 2048, 32,  96,  48, 65536,  0),
    SINCE_MAXWELL( 62, 2048, 32,  64,  48, 32768,  0),
    SINCE_MAXWELL( 70, 2048, 32,  96,  96, 65536,  0),
    SINCE_MAXWELL( 72, 2048, 32,  96,  96, 65536,  0),
    SINCE_MAXWELL( 75, 1024, 16,  64,  64, 65536,  0),
    SINCE_MAXWELL( 80, 2048, 32, 164, 163, 65536,  0),
    SINCE_MAXWELL( 86, 1536, 16, 100,  99, 65536,  0),
    SINCE_MAXWELL( 87, 1536, 16, 164, 163, 65536,  0),
    SINCE_MAXWELL( 88, 1536, 16, 100,  99, 65536,  0),
    SINCE_MAXWELL( 89, 1536, 24, 100,  99, 65536,  0),
    SINCE_MAXWELL( 90, 2048, 32, 228, 227, 65536, 64),
    SINCE_MAXWELL(100, 2048, 32, 228, 227, 65536, 64),
    SINCE_MAXWELL(101, 1536, 24, 228, 227, 65536, 24), // CUDA 12's name for sm_110
    SINCE_MAXWELL(103, 2048, 32, 228, 227, 65536, 32),
    SINCE_MAXWELL(107, 1024, 16, 228, 227, 65536, 16),
    SINCE_MAXWELL(110, 1536, 24, 228, 227, 65536, 24),
    SINCE_MAXWELL(120, 1536, 24, 100,  99, 65536, 24),
    SINCE_MAXWELL(121, 1536, 24, 100,  99, 65536, 24),
};
// clang-format on

const Arch *arch_table(size_t *count) {
    *count = COUNT_OF(table);
    return table;
}

const Arch *arch_by_number(int number) {
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].number == number) return &table[i];
    return NULL;
}

static Str without_prefix(Str name) {
    static const char *const prefixes[] = {"sm_", "sm", "compute_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);
        if (name.size > size && strncasecmp(name.data, prefixes[i], size) == 0) return str_drop(name, size);
    }
    return name;
}

bool arch_parse_name(Str name, int *number, char *suffix) {
    name = without_prefix(name);
    char letter = 0;
    if (str_ends_with(name, "a") || str_ends_with(name, "f")) letter = name.data[--name.size];
    int value = 0, digits = 0;
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '.' && i + 2 == name.size) continue;
        if (!isdigit((unsigned char)name.data[i]) || ++digits > 3) return false;
        value = 10 * value + (name.data[i] - '0');
    }
    if (value < 10) return false;
    *number = value;
    if (suffix) *suffix = letter;
    return true;
}

const Arch *arch_by_name(const char *name) {
    int number = 0;
    return arch_parse_name(str_of(name), &number, NULL) ? arch_by_number(number) : NULL;
}

bool arch_find(const char *name, const Arch **arch, Error *error) {
    *arch = arch_by_name(name);
    if (*arch) return true;
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        buffer_printf(&known, "%s%d", i ? ", " : "", table[i].number);
    error_set(error, "unknown architecture '%s' (known: sm_%s)", name, known.data);
    buffer_free(&known);
    return false;
}

ArchName arch_name(int number, char suffix) {
    ArchName name = {"sm_?"};
    if (number != UNKNOWN) snprintf(name.text, sizeof name.text, "sm_%d%c", number, suffix);
    return name;
}
