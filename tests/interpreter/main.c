// Runs kernels of a PTX module on the CPU, with the inputs and the digest of tests/random/digest.h.
//
//   echo 'kernel=indexed_7_5_2 block=7,5,2' | interpreter forms.ptx
//
// Each line of standard input is one run, and gets one line of output: the digest, or "fault: WHY".
//
//   kernel=NAME     takes (const unsigned *in, unsigned *out, unsigned n); the rest are seeded
//   dump=FILE       a file from KERNFIT_DUMP, whose functions and variables hide the module's
//   block=X,Y,Z     the default is one thread
//   blocks=N        the default is 1
//   dynamic=BYTES   the launch's dynamic shared memory
//   slab=BYTES      for each warp, if the kernel has the parameter __kernfit_slab
//   split_fma=1     an fma rounds its product, so that it equals the mul and add that it was fused from
//   n=N             launches once, with this n; the default is once each with 3, 38 and 1001
//   words=N         prints the first N words that the last launch wrote, in place of the digest
#include "base/file.h"
#include "fault.h"
#include "launch.h"
#include "ptx/parse.h"

#include <inttypes.h>
#include <stdio.h>

enum { INPUT_WORDS = 1024, OUTPUT_WORDS = 5 * 1024, BUFFER_ALIGNMENT = 256, LARGEST_SETTING = 1 << 20 };

typedef struct {
    Arena arena, scratch;
    const PtxModule *module;
    Str line, kernel, dump;
    Launch launch;
    int splits_fma, words, n;
} Run;

static int read_number(Str text) {
    int64_t number = 0;
    if (!str_to_int(text, &number) || number < 0 || number > LARGEST_SETTING)
        fault("bad number '%.*s'", STR_ARG(text));
    return (int)number;
}

static void read_block(Str text, int *block) {
    int64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        block[axis] = text.size ? read_number(str_split(&text, ',')) : 1;
        threads *= block[axis];
    }
    if (threads < 1 || threads > 1024 || text.size)
        fault("a block has 1 to 1024 threads, in up to three axes");
}

static void read_settings(Run *run) {
    run->launch = (Launch){.block = {1, 1, 1}, .blocks = 1};
    for (Str rest = run->line; rest.size;) {
        Str value = str_split(&rest, ' '), key = str_split(&value, '=');
        if (str_is(key, "kernel"))
            run->kernel = value;
        else if (str_is(key, "dump"))
            run->dump = value;
        else if (str_is(key, "block"))
            read_block(value, run->launch.block);
        else if (str_is(key, "blocks"))
            run->launch.blocks = read_number(value);
        else if (str_is(key, "dynamic"))
            run->launch.dynamic_bytes = read_number(value);
        else if (str_is(key, "slab"))
            run->launch.slab_bytes_per_warp = read_number(value);
        else if (str_is(key, "split_fma"))
            run->splits_fma = read_number(value);
        else if (str_is(key, "n"))
            run->n = read_number(value);
        else if (str_is(key, "words"))
            run->words = read_number(value);
        else
            fault("unknown setting '%.*s'", STR_ARG(key));
    }
}

static const PtxModule *read_dump(Arena *arena, Str name) {
    const char *path = arena_copy(arena, name.data, name.size);
    PtxModule *dump = ARENA_NEW(arena, PtxModule);
    Str text;
    Error error;
    // The parser wants a version, which shares the first line so that no line's number changes.
    if (!file_read(arena, path, &text, &error) ||
        !ptx_parse(arena, path, str_of(arena_printf(arena, ".version 1.0 %s", text.data)), dump, &error))
        fault("%s", error.message);
    return dump;
}

static uint32_t next_word(uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    return *state >> 3;
}

static void set_parameters(Program *program, const Function *kernel, uint64_t in, uint64_t out, uint64_t n) {
    Memory *memory = &program->spaces[PTX_PARAM];
    const Extent *parameters = kernel->variables;
    if (kernel->parameter_count < 3 || parameters[0].size != 8 || parameters[1].size != 8 ||
        parameters[2].size != 4)
        fault("the kernel's parameters do not start with (in, out, n)");
    memory_set(memory, parameters[0].address, 8, (Value){in, 0});
    memory_set(memory, parameters[1].address, 8, (Value){out, 0});
    memory_set(memory, parameters[2].address, 4, (Value){n, 0});
    // As seeded() in tests/random/call_kernels.cuh.
    for (int i = 3; i < kernel->parameter_count; i++) {
        uint32_t state = (uint32_t)n;
        for (uint64_t at = 0; at < parameters[i].size; at++)
            memory_set(memory, parameters[i].address + at, 1, (Value){next_word(&state) >> 21, 0});
    }
}

static uint64_t word_at(Memory *memory, uint64_t buffer, int index) {
    return bytes_read(memory_access(memory, buffer + 4 * (uint64_t)index, 4, 4, READ_ONLY), 4).bits;
}

static void run_kernel(Run *run, Program *program) {
    static const uint64_t counts[] = {3, 38, 1001};
    Memory *global = &program->spaces[PTX_GLOBAL];
    uint64_t in = program_allocate(program, PTX_GLOBAL, 4 * INPUT_WORDS, BUFFER_ALIGNMENT, READ_ONLY),
             out = program_allocate(program, PTX_GLOBAL, 4 * OUTPUT_WORDS, BUFFER_ALIGNMENT, WRITABLE),
             digest = UINT64_C(1469598103934665603);
    const Function *kernel = program_function(program, run->kernel);
    if (!kernel || !kernel->source->is_kernel) fault("there is no kernel '%.*s'", STR_ARG(run->kernel));
    uint32_t state = 12345;
    for (uint64_t i = 0; i < INPUT_WORDS; i++)
        memory_set(global, in + 4 * i, 4, (Value){next_word(&state), 0});
    for (size_t launch = 0; launch < (run->n ? 1 : COUNT_OF(counts)); launch++) {
        for (uint64_t i = 0; i < OUTPUT_WORDS; i++)
            memory_set(global, out + 4 * i, 4, (Value){0xA5A5A5A5, 0});
        set_parameters(program, kernel, in, out, run->n ? (uint64_t)run->n : counts[launch]);
        launch_run(&run->scratch, program, kernel, &run->launch);
        for (int i = 0; i < OUTPUT_WORDS; i++)
            digest = (digest ^ word_at(global, out, i)) * UINT64_C(1099511628211);
    }
    for (int i = 0; i < run->words && i < OUTPUT_WORDS; i++)
        printf("%s%08" PRIx64, i ? " " : "", word_at(global, out, i));
    if (!run->words) printf("%016" PRIx64, digest);
    putchar('\n');
}

static void run_line(void *context) {
    Run *run = context;
    read_settings(run);
    Program program;
    program_start(&program, &run->arena);
    program.modules[0] = run->dump.size ? read_dump(&run->arena, run->dump) : NULL;
    program.modules[1] = run->module;
    program.splits_fma = run->splits_fma;
    run_kernel(run, &program);
}

static bool run_all(Arena *arena, const char *path, Error *error) {
    Str text, lines;
    PtxModule module;
    if (!file_read(arena, path, &text, error) || !ptx_parse(arena, path, text, &module, error) ||
        !file_read(arena, "-", &lines, error))
        return false;
    while (lines.size) {
        Run run = {.module = &module, .line = str_trim(str_split(&lines, '\n'))};
        if (!fault_catch(run_line, &run, error)) printf("fault: %s\n", error->message);
        arena_free(&run.arena);
        arena_free(&run.scratch);
    }
    return true;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error error = {"usage: interpreter MODULE.ptx < RUNS"};
    bool done = argc == 2 && run_all(&arena, argv[1], &error);
    if (!done) fprintf(stderr, "%s\n", error.message);
    arena_free(&arena);
    return done ? 0 : 2;
}
