#include "fuzz.h"

#include "binary/kernel_name.h"
#include "commands/diff/compare.h"
#include "commands/report/report.h"
#include "inventory/fields.h"
#include "inventory/saved_report.h"
#include "inventory/variant_fit.h"
#include "render/terminal.h"

static void check_launch(Arena *arena, const Row *row) {
    if (!row->arch) return;
    Device device = device_of_arch(row->arch);
    Launch launch = kernel_launch(row->kernel), nearest;
    launch.block[0] = 1000;
    if (launch_nearest(&device, &launch, &nearest)) require(launch_check(arena, &device, &nearest).ok);
    VEC_EACH (variant, &row->kernel->variants) {
        report_variant_name(arena, row->kernel, variant);
        VariantFit fit = variant_fit(row->arch, row->kernel, variant, 96, 1000);
        require(fit.blocks_per_sm <= 0 || fit.shared_bytes <= row->arch->shared_opt_in);
    }
}

static void check_json_reads_back(Arena *arena, const Row *rows, size_t count) {
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    require(memory);
    json_write_report(memory, rows, count, &(StringVec){0});
    fclose(memory);
    KernelVec again = {0};
    Error error;
    require(saved_report_read(arena, (Str){text, size}, &again, &(StringVec){0}, &error) &&
            again.count == count);
    free(text);
}

void use_kernels(Arena *arena, KernelVec *kernels) {
    enum { MOST_KERNELS = 4, NAME_WIDTH = 20 }; // more would only slow the search down
    if (kernels->count > MOST_KERNELS) kernels->count = MOST_KERNELS;
    Report report = {.rows = ARENA_ARRAY(arena, Row, kernels->count), .title = "fuzz"};
    VEC_EACH (kernel, kernels) {
        kernel->name = kernel_name_demangled(arena, kernel->mangled);
        require(strlen(kernel_name_fit(arena, terminal_safe(arena, kernel->name), NAME_WIDTH)) <= NAME_WIDTH);
        report.rows[report.count] = row_of(kernel, &report.assumptions);
        report_concern_text(arena, &report.rows[report.count]);
        check_launch(arena, &report.rows[report.count++]);
    }
    if (!report.count) return;
    check_json_reads_back(arena, report.rows, report.count);
    KernelVec first = {kernels->items, 1, 1}, rest = {kernels->items + 1, kernels->count - 1, 0};
    PairVec changed = match_kernels(arena, &first, &rest, false),
            same = match_kernels(arena, &first, &first, false);
    compare_builds(arena, &changed, &(Policy){0}, &report.assumptions);
    require(compare_builds(arena, &same, &(Policy){0}, &report.assumptions).failures == 0);
}
