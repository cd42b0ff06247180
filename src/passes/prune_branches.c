// Decides the branches whose conditions are constants, and removes the code that can then not be reached.
// ptxas would too, but an index or a call in such code would still keep an array out of registers.
//
//   mov.b32 %r1, 0;  setp.eq.s32 %p1, %r1, 0;          mov.b32 %r1, 0;  setp.eq.s32 %p1, %r1, 0;
//   @%p1 bra DONE;                               =>    bra.uni DONE;
//   st.local.u32 [%rd1], %r2;                          DONE:
//   DONE:
//
// Safe because a register counts as a constant only if all its definitions give that value, computed exactly.
// Labels, declarations and braces stay. One run can reveal more for the next.
#include "passes/specialise.h"
#include "ptx/instruction.h"

PassOutput prune_branches(const PassInput *input) {
    const PtxFunction *function = input->function;
    const Value *constants = ptx_constants(input->arena, function, NULL);
    Cfg cfg;
    cfg_build(input->arena, input->module, function, &cfg);
    if (cfg.is_opaque) return (PassOutput){0};
    Builder builder = {.function = function};
    bool has_changed = false;
    for (int i = 0; i < (int)function->statements.count; i++) {
        const PtxStatement *statement = &function->statements.items[i];
        bool is_code = statement->kind == PTX_INSTRUCTION || str_is(statement->opcode, ".pragma");
        bool is_dead = is_code && !cfg_is_reachable(&cfg, i) && !ptx_does(statement, DOES_END);
        bool is_decided = statement->op == OP_BRA && statement->is_known && statement->guard != NONE &&
                          constants[statement->guard].is_known;
        has_changed |= is_dead || is_decided;
        if (is_dead) continue;
        if (!is_decided)
            builder_copy(&builder, statement);
        else if (constants[statement->guard].bits != statement->guard_negated)
            emit(&builder, NULL, "bra.uni %.*s", STR_ARG(statement->operands[0].text));
    }
    Str text = builder_finish(&builder, input->arena, function->header);
    return (PassOutput){.text = has_changed ? text : (Str){0}};
}
