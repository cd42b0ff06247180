// The patterns are those of CUDA 12.6, 13.0 and 13.5, which keep the ones of much older releases.
#include "binary/diagnostic_table.h"

static const char smaller_shared[] =
    "make the large arrays dynamic shared memory (extern __shared__), and opt in with cudaFuncSetAttribute("
    "kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)";
static const char smaller_local[] = "move the large arrays to a workspace in global memory";
static const char smaller_parameters[] = "put the large arguments in device memory, and pass a pointer";
static const char smaller_constants[] = "make the large tables '__device__ const' instead of '__constant__'";
static const char both_bounds[] = "give the kernel both arguments, as in __launch_bounds__(THREADS, 1)";
static const char on_other_memory[] = "use a variable in shared or global memory";

#define TOO_MUCH "Entry function {name} uses too much "
#define IGNORED "setmaxnreg' ignored"
#define SERIALIZED "wgmma.mma_async instructions are serialized due to "
#define SPILLING "Pragma 'enable_smem_spilling' "

static const MessageFormat formats[] = {
    // A kernel is refused.
    {"shared-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     TOO_MUCH "shared data ({shared} bytes + {system} bytes system, {limit} max)",
     "{shared} bytes of static shared memory against a limit of {limit}", smaller_shared},
    {"shared-too-large", SEVERITY_ERROR, SUBJECT_KERNEL, TOO_MUCH "shared data ({shared} bytes, {limit} max)",
     "{shared} bytes of static shared memory against a limit of {limit}", smaller_shared},
    {"local-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     TOO_MUCH "local data ({local} bytes + {system} bytes system, {limit} max)",
     "{local} bytes of local memory against a limit of {limit}", smaller_local},
    {"local-too-large", SEVERITY_ERROR, SUBJECT_KERNEL, TOO_MUCH "local data ({local} bytes, {limit} max)",
     "{local} bytes of local memory against a limit of {limit}", smaller_local},
    {"local-too-large", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Function {name} uses {local} bytes stack but limited to {limit}",
     "{local} bytes of stack against a limit of {limit}", smaller_local},
    {"parameters-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     TOO_MUCH "parameter space ({parameters} bytes, {limit} max)",
     "{parameters} bytes of parameters against a limit of {limit}", smaller_parameters},
    {"parameters-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     "Formal parameter space overflowed ({parameters} bytes required, max {limit} bytes allowed) in function "
     "{name}",
     "{parameters} bytes of parameters against a limit of {limit}", smaller_parameters},
    {"parameters-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     "Formal parameter space overflowed ({limit} bytes max) in function {name}",
     "its parameters are over the limit of {limit} bytes", smaller_parameters},
    {"constants-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     TOO_MUCH "data for compiler-generated constants{text}",
     "the constants that the compiler made for it do not fit in their bank",
     "compile with -Xptxas --disable-optimizer-constants"},
    {"constants-too-large", SEVERITY_ERROR, SUBJECT_KERNEL,
     TOO_MUCH "constant data (bank {bank}, {bytes} bytes, {limit} max)",
     "{bytes} bytes of constant data in bank {bank} against a limit of {limit}", smaller_constants},
    {"too-large", SEVERITY_ERROR, SUBJECT_KERNEL, TOO_MUCH "{text} ({bytes} bytes, {limit} max)",
     "{bytes} bytes of {text} against a limit of {limit}", NULL},
    {"too-large", SEVERITY_ERROR, SUBJECT_KERNEL, TOO_MUCH "{text}", "it uses too much {text}", NULL},
    {"callee-registers", SEVERITY_ERROR, SUBJECT_KERNEL,
     "Entry function {name} with max regcount of {cap} calls function {callee} with regcount of {needed}",
     "it is capped at {cap} registers and calls {callee}, which has {needed}",
     "compile {callee} with -maxrregcount {cap}, or loosen the kernel's launch bounds"},
    {"too-few-registers", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Insufficient registers ({cap}) to compile instruction at line {line} in function {name} Try to compile "
     "with register target of {needed} or higher",
     "it has {cap} registers, and one instruction needs {needed}",
     "raise -maxrregcount or loosen its launch bounds: __launch_bounds__({threads:cap}, 1) leaves no more, "
     "and __launch_bounds__({threads:needed}, 1) leaves enough"},
    {"too-few-registers", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Function {name} size requires more registers({needed}) than available({cap})",
     "it has {cap} registers and needs {needed}", "raise -maxrregcount or loosen its launch bounds"},
    {"too-few-registers", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Function {name} using feature {text} cannot be compiled with specified register target constraints",
     "it has too few registers for {text}", "raise -maxrregcount or loosen its launch bounds"},

    // A file is refused.
    {"constants-too-large", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "File uses too much global constant data ({bytes} bytes, {limit} max)",
     "{bytes} bytes of __constant__ data against a limit of {limit}", smaller_constants},
    {"too-large", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "File uses too much global {text} ({bytes} bytes, {limit} max)",
     "{bytes} bytes of global {text} against a limit of {limit}", NULL},
    {"too-few-registers", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Register allocation failed with register count of '{count}'{text}",
     "register allocation failed at {count} registers, in a function that it does not name",
     "raise any cap below 255, or keep fewer values live at once, as with a smaller tile"},
    {"setmaxnreg-invalid", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "setmaxnreg.dec has register count ({count}) which is larger than the largest temporal register count "
     "in "
     "the program ({limit})",
     "setmaxnreg.dec asks for {count} registers, and the kernel has only {limit} to give up",
     "ask for at most {limit}, or use setmaxnreg.inc"},
    {"setmaxnreg-invalid", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "setmaxreg.dealloc/release has register count ({count}) less than launch min target ({limit}) "
     "allowed{text}",
     "setmaxnreg.dec leaves {count} registers, and the least allowed is {limit}", "ask for at least {limit}"},
    {"smem-spilling-refused", SEVERITY_ERROR, SUBJECT_FUNCTION,
     "Smem spilling should not be enabled when functions use abi",
     "enable_smem_spilling cannot be used in a kernel that makes a call, as printf, assert and any function "
     "that is not inlined do",
     "remove the call or the pragma"},
    {"smem-spilling-refused", SEVERITY_ERROR, SUBJECT_FUNCTION, SPILLING "is not allowed for dynamic SMEM",
     "enable_smem_spilling cannot be used in a kernel with dynamic shared memory",
     "make that memory static, or remove the pragma"},
    {"smem-spilling-refused", SEVERITY_ERROR, SUBJECT_FUNCTION,
     SPILLING "is not allowed for per-function compilation modes",
     "enable_smem_spilling cannot be used with -G or -rdc", "leave the pragma out of such builds"},
    {"smem-spilling-refused", SEVERITY_ERROR, SUBJECT_FUNCTION,
     SPILLING "cannot be specified for device functions",
     "enable_smem_spilling cannot be used in a device function", "move the pragma to the kernel"},
    {"smem-spilling-refused", SEVERITY_ERROR, SUBJECT_FUNCTION, SPILLING "is not allowed for {text}",
     "enable_smem_spilling cannot be used with {text}", "remove the pragma"},

    // The code builds, and does not do what was written.
    {"traps", SEVERITY_WARNING, SUBJECT_FUNCTION, "cannot perform wmma load or store on local memory",
     "cannot perform wmma load or store on local memory, so the kernel traps there",
     "put the tile in shared or global memory"},
    {"local-atomic", SEVERITY_WARNING, SUBJECT_FUNCTION, "Cannot do atomic on local memory",
     "cannot do an atomic on local memory, so the kernel traps there", on_other_memory},
    {"local-atomic", SEVERITY_WARNING, SUBJECT_FUNCTION, "Cannot do vector atomic on local memory",
     "cannot do a vector atomic on local memory", "use a variable in global memory"},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION,
     IGNORED "; unable to determine register count at entry",
     "setmaxnreg is ignored, as the kernel's registers at entry are not fixed", both_bounds},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION,
     IGNORED " to maintain compatibility across compilation units", "setmaxnreg is ignored under -rdc",
     "compile that file without -rdc"},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION,
     IGNORED " to maintain compatibility into 'extern' call",
     "setmaxnreg is ignored, as the kernel calls an extern function, such as printf or assert",
     "remove the call"},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION,
     IGNORED " to maintain minimum register requirements",
     "setmaxnreg is ignored, as it would leave fewer registers than the minimum that the code needs",
     "ask for more in setmaxnreg.dec"},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION, IGNORED " to allow debugging",
     "setmaxnreg is ignored in a debug build", "compile without -G"},
    {"setmaxnreg-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION, IGNORED "{text}",
     "setmaxnreg is ignored {text}", NULL},
    {"wgmma-serialized", SEVERITY_WARNING, SUBJECT_FUNCTION,
     SERIALIZED "insufficient register resources for the function {name}",
     "its wgmma instructions are serialized, for want of registers",
     "raise its register cap, or use a smaller tile"},
    {"wgmma-serialized", SEVERITY_WARNING, SUBJECT_FUNCTION, SERIALIZED "{text} in the function {name}",
     "its wgmma instructions are serialized, due to {text}", NULL},
    {"bounds-ignored", SEVERITY_WARNING, SUBJECT_KERNEL,
     "Value of threads per SM for entry {name} is out of range. {text} will be ignored",
     "the second argument of __launch_bounds__ ({text}) is ignored, as it asks for more threads than an SM "
     "holds",
     "ask for fewer blocks on this architecture"},
    {"bounds-ignored", SEVERITY_WARNING, SUBJECT_KERNEL,
     "Value of minnctapersm for entry {name} is out of range. {text} will be ignored",
     "the second argument of __launch_bounds__ ({text}) is ignored, as it asks for more blocks than an SM "
     "holds",
     "ask for fewer blocks on this architecture"},
    {"bounds-ignored", SEVERITY_WARNING, SUBJECT_KERNEL,
     "Value of {text} for entry {name} is out of range{text}", NULL, NULL},
    {"bounds-ignored", SEVERITY_WARNING, SUBJECT_KERNEL,
     "Too many {text} specified for entry {name} will be ignored",
     "its {text} is ignored, as it is too large", NULL},
    {"cap-ignored", SEVERITY_WARNING, SUBJECT_FUNCTION,
     "Too big maxrregcount value specified {count}, will be ignored",
     "-maxrregcount {count} is ignored, as a thread can have no more than 255 registers", NULL},
    {"cap-raised", SEVERITY_WARNING, SUBJECT_KERNEL,
     "For entry {name} adjusting per thread register count of {count} to lower bound of {cap}",
     "its cap of {count} registers is raised to {cap}, the least allowed", NULL},
    {"cap-raised", SEVERITY_WARNING, SUBJECT_FUNCTION,
     "For profile {text} adjusting per thread register count of {count} to lower bound of {limit}",
     "-maxrregcount {count} is raised to {limit}, the least that {text} allows", NULL},

    // Figures. With -Werror, the first three are errors.
    {"unbounded-stack", SEVERITY_NOTE, SUBJECT_KERNEL,
     "Stack size for entry function {name} cannot be statically determined", "its stack has no known bound",
     NULL},
    {"stack", SEVERITY_NOTE, SUBJECT_FUNCTION,
     "Local memory used for function {name}, size of stack frame: {frame} bytes",
     "it has a stack frame of {frame} bytes", NULL},
    {"spills", SEVERITY_NOTE, SUBJECT_FUNCTION,
     "Registers are spilled to local memory in function {name}, {stores} bytes spill stores, {loads} bytes "
     "spill loads",
     "it spills {stores} bytes, and reloads {loads}", NULL},
    {"stack", SEVERITY_WARNING, SUBJECT_FUNCTION, "Local memory used for function {name}",
     "it uses local memory", NULL},
    {"spills", SEVERITY_WARNING, SUBJECT_FUNCTION, "Registers are spilled to local memory in function {name}",
     "it spills registers", NULL},
    {"maxrregcount", SEVERITY_NOTE, SUBJECT_KERNEL,
     "Overriding maximum register limit {limit} for {name} with {cap} of maxrregcount option",
     "-maxrregcount caps it at {cap} registers", NULL},
    {"register-cap", SEVERITY_NOTE, SUBJECT_KERNEL,
     "Overriding maximum register limit {limit} for {name} with entry-specific value {cap} {text}",
     "it is capped at {cap} registers ({text})", NULL},
    {"register-cap", SEVERITY_NOTE, SUBJECT_KERNEL,
     "Overriding maximum register limit {limit} for {name} with {cap} {text}",
     "it is capped at {cap} registers ({text})", NULL},
    {"register-cap", SEVERITY_NOTE, SUBJECT_FUNCTION,
     "Overriding global maxrregcount {count} with entry-specific value {cap} {text}",
     "a kernel's own cap of {cap} registers ({text}) overrides -maxrregcount {count}", NULL},

    // The build stops.
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "Ptx assembly aborted due to errors", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "detected in the compilation of {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "fatal error: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "clang: error: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "clang++: error: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "gcc: error: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "g++: error: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "undefined reference to {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "ld: cannot find {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "error LNK{number}: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "LLVM ERROR: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "error: command {text} failed with exit {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "Build FAILED.", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "make: *** {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "make[{depth}]: *** {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "gmake: *** {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "gmake[{depth}]: *** {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "ninja: build stopped{text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_BUILD, "MSB3721: {text}", NULL, NULL},
    {"unknown", SEVERITY_ERROR, SUBJECT_STEP, "FAILED: {text}", NULL, NULL},
};

const MessageFormat *message_formats(size_t *count) {
    *count = COUNT_OF(formats);
    return formats;
}
