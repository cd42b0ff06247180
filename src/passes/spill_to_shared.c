// Asks ptxas to spill to shared memory, with NVIDIA's pragma.
//
//   .entry k() {                       .entry k() {
//                                      .pragma "enable_smem_spilling";
//
// Safe where optimize/legality.c allows it: ptxas then declares and lays out that memory itself.
#include "passes/pass.h"

PassOutput spill_to_shared(const PassInput *input) {
    if (!input->recipe->spills_to_shared) return (PassOutput){0};
    Builder builder = {.function = input->function};
    emit(&builder, NULL, ".pragma \"enable_smem_spilling\"");
    builder_copy_all(&builder);
    return (PassOutput){.text = builder_finish(&builder, input->arena, input->function->header)};
}
