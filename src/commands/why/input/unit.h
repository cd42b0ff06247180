// One translation unit for one architecture: its PTX, its machine code, and what is worked out from them.
#pragma once
#include "analysis/analysis.h"
#include "binary/cubin.h"
#include "binary/line_table.h"
#include "binary/manifest_reader.h"
#include "commands/why/debug/debug_sections.h"
#include "commands/why/debug/variables.h"
#include "commands/why/input/early_compile.h"

typedef struct {
    Str bytes;
    Cubin cubin;
    LineTable lines;
    Str log;                   // of ptxas -v; empty if the code was built elsewhere
    DiagnosticVec diagnostics; // those of the log that name no kernel
} MachineCode;

// When the compile for names starts. An early one runs beside the rest, and is cancelled if it proves
// needless.
typedef enum { NAMING_ON_DEMAND, NAMING_AFTER_PTX, NAMING_AT_ONCE } NamingStart;

// Zero it, set the fields of the first group, and load it. It belongs to one thread at a time.
typedef struct {
    const char *input; // as the user knows it
    const char *arch;
    const NvccCommand *command; // NULL unless it is compiled from source
    const char *workspace;      // where a compile from source may write
    StringVec ptxas_flags;      // for PTX that is given as such
    const Manifest *manifest;   // of a built file, or NULL
    int ptx_arch;               // if a built file has only PTX, its architecture; else 0
    Framework framework;        // if the file shows it
    NamingStart naming_start;

    Arena arena;
    Str complaint;          // the compiler's own words, after a failure
    DiagnosticVec warnings; // of the compile to PTX, which names no kernels
    bool has_ptx;
    Str ptx;
    PtxModule module;
    DebugSections sections;
    MachineCode code;
    Analysis **analyses;
    bool has_found_addresses;
    IntVec addresses_taken;
    EarlyCompile *naming; // while the compile for names runs ahead
    const char *naming_output;
    bool has_read_variables;
    Variables variables;
    const char *debug_failure; // why the compile for names failed, or NULL
} Unit;

// The units whose functions a kernel can call, and the code that resulted. The first unit has the kernels.
typedef struct {
    VEC(Unit *) units;
    const MachineCode *code;
    bool is_refused; // by the device link, so the code is from before that
} Program;

void unit_free(Unit *unit);

bool unit_compile(Unit *unit, Error *error);
// The text and the bytes are copied.
bool unit_set_ptx(Unit *unit, Str text, Error *error);
bool unit_set_code(Unit *unit, Str bytes, Error *error);
// Runs ptxas on PTX, which is the unit's own or a variation on it, as the unit's build would.
// `entries` is NULL, or the kernels to compile, separated by commas.
bool unit_assemble(Unit *unit, Str ptx, const char *entries, MachineCode *code, Error *error);
// The device link of relocatable units. The result, or the linker's complaint, is kept by the first one.
bool program_link(const Program *program, MachineCode *code, Error *error);

// These do their work when first asked; for the variables of a source, that is a second compile.
const Analysis *unit_analysis(Unit *unit, const PtxFunction *function);
const Variables *unit_variables(Unit *unit);
// The functions that are named other than in a call; they may repeat.
const IntVec *unit_addresses_taken(Unit *unit);

// NULL unless the unit's PTX has the function's body.
const PtxFunction *unit_function(const Unit *unit, Str name);
bool unit_has_depot(const Unit *unit);
bool unit_has_lines(const Unit *unit);
