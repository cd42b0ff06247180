#include "analysis/dependence.h"
#include "commands/why/print/print.h"
#include "render/json.h"

static json_t *append_object(json_t *array) {
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static void set_positive(json_t *object, const char *key, int64_t value) {
    json_set_figure(object, key, value > 0 ? value : UNKNOWN);
}

static void set_share(json_t *object, const char *key, double share) {
    json_object_set_new(object, key, share < 0 ? json_null() : json_real(share));
}

static json_t *with_location(json_t *object, const Location *location) {
    json_set_text(object, "file", location->file);
    set_positive(object, "line", location->line);
    set_positive(object, "column", location->text ? location->column : 0);
    json_set_text(object, "function", location->function);
    return object;
}

static void set_sources(json_t *object, const char *key, unsigned flags) {
    json_t *array = json_set_array(object, key);
    if (flags & ON_THREAD) json_array_append_new(array, json_text("thread"));
    if (flags & ON_BLOCK) json_array_append_new(array, json_text("block"));
    if (flags & ON_PARAMETER) json_array_append_new(array, json_text("parameter"));
    if (flags & ON_LOAD) json_array_append_new(array, json_text("load"));
}

static void set_figures(json_t *object, const Kernel *kernel) {
    json_set_figure(object, "registers", kernel->registers);
    json_set_figure(object, "stack_bytes", kernel->stack_bytes);
    json_set_figure(object, "spill_store_bytes", kernel_all_spill_stores(kernel));
    json_set_figure(object, "spill_load_bytes", kernel_all_spill_loads(kernel));
}

static json_t *trial_json(const Trial *trial) {
    if (!trial) return json_null();
    json_t *object = json_object();
    json_set_text(object, "error", trial->failure);
    if (trial->failure) return object;
    json_set_flag(object, "removes_finding", trial->removes_finding);
    json_set_flag(object, "backfires", trial->backfires);
    json_set_flag(object, "helps", trial->helps);
    json_set_flag(object, "harms_others", trial->harms_others);
    set_share(object, "occupancy_before", trial->occupancy_before);
    set_share(object, "occupancy", trial->occupancy);
    set_figures(object, &trial->after);
    return object;
}

static void fill_fix(json_t *object, const Fix *fix) {
    json_set_text(object, "kind", fix->kind);
    json_set_text(object, "text", fix->text);
    json_set_text(object, "example", fix->example);
    json_set_flag(object, "changes_launch", fix->changes_launch);
    json_t *edits = json_set_array(object, "edits");
    VEC_EACH (edit, &fix->edits) {
        json_t *entry = append_object(edits);
        json_set_text(entry, "file", edit->file);
        json_set_figure(entry, "line", edit->line);
        json_set_figure(entry, "column", edit->column);
        json_set_figure(entry, "length", edit->length);
        json_set_text(entry, "text", edit->text);
    }
    json_object_set_new(object, "trial", trial_json(fix->trial));
}

static void fill_spill(json_t *object, const Kernel *kernel, const SpillFacts *facts) {
    static const char *const sources[] = {
        [CAP_LAUNCH_BOUNDS] = "launch-bounds", [CAP_MAXNREG] = "maxnreg", [CAP_FLAG] = "maxrregcount"};
    set_positive(object, "register_cap", kernel->register_cap);
    json_set_text(object, "cap_source", sources[facts->cap_source]);
    set_positive(object, "vanishes_at_registers", facts->vanish_at);
}

static void fill_evidence(json_t *object, const Finding *finding) {
    json_t *list = json_set_array(object, "callers");
    for (const Location *at = &finding->location; at->caller; at = at->caller)
        json_set_flag(with_location(append_object(list), at->caller), "inlined", !at->is_called);
    list = json_set_array(object, "loops");
    VEC_EACH (loop, &finding->loops) {
        json_t *entry = with_location(append_object(list), &loop->location);
        json_set_text(entry, "reason", rolled_reason_name(loop->reason));
        set_sources(entry, "bound_depends_on", loop->bound_depends_on);
    }
    list = json_set_array(object, "kept_alive_by");
    VEC_EACH (write, &finding->kept_by) with_location(append_object(list), write);
    list = json_set_array(object, "traffic");
    VEC_EACH (traffic, &finding->traffic) {
        json_t *entry = with_location(append_object(list), &traffic->location);
        json_set_figure(entry, "stores", traffic->stores);
        json_set_figure(entry, "loads", traffic->loads);
    }
}

static void fill_finding(json_t *object, const Kernel *kernel, const Finding *finding) {
    static const char *const indexes[] = {[INDEX_UNIFORM] = "uniform", [INDEX_DIVERGENT] = "divergent"};
    json_set_text(object, "name", finding->name);
    json_set_text(object, "type", finding->type.name);
    json_set_figure(object, "bytes", finding->bytes);
    json_set_figure(object, "size_bytes", finding->size);
    json_set_text(object, "cause", cause_name(finding->cause));
    with_location(object, &finding->location);
    json_set_text(object, "index", indexes[finding->index]);
    set_sources(object, "index_depends_on", finding->depends_on);
    json_set_text(object, "heat", heat_name(finding->heat));
    json_object_set_new(object, "declaration",
                        finding->declaration.file ? with_location(json_object(), &finding->declaration)
                                                  : json_null());
    if (finding->cause == CAUSE_SPILL) fill_spill(object, kernel, &finding->spill);
    fill_evidence(object, finding);
    json_set_text(object, "subject", finding->subject);
    json_set_text(object, "reason", finding->reason);
    json_set_texts(object, "notes", &finding->notes);
    json_t *fixes = json_set_array(object, "fixes");
    VEC_EACH (fix, &finding->fixes) fill_fix(append_object(fixes), fix);
    json_set_texts(object, "will_not_help", &finding->will_not_help);
}

static void fill_kernel(json_t *object, const Explanation *explanation) {
    const Kernel *kernel = &explanation->kernel;
    json_set_text(object, "name", explanation->name);
    json_set_text(object, "mangled", kernel->mangled);
    json_set_text(object, "arch", arch_name(kernel->arch, kernel->arch_suffix).text);
    json_set_text(object, "input", explanation->input);
    set_figures(object, kernel);
    json_set_figure(object, "stack_bytes", explanation->is_unbounded ? UNKNOWN : explanation->stack_bytes);
    json_set_figure(object, "padding_bytes", explanation->padding_bytes);
    json_set_figure(object, "unattributed_bytes", explanation->unattributed_bytes);
    json_set_figure(object, "reserved_device_bytes", explanation->reserved_bytes);
    set_positive(object, "block", explanation->block);
    json_set_flag(object, "incomplete", explanation->is_incomplete);
    json_set_texts(object, "unseen_callees", &explanation->missing);
    json_t *list = json_set_array(object, "messages");
    VEC_EACH (said, &kernel->diagnostics) {
        json_t *entry = append_object(list);
        json_set_text(entry, "code", said->code);
        json_set_text(entry, "severity", severity_name(said->severity));
        json_set_text(entry, "message", said->problem);
        json_set_text(entry, "fix", said->fix);
    }
    list = json_set_array(object, "deepest_calls");
    VEC_EACH (link, &explanation->chain) {
        json_t *entry = append_object(list);
        json_set_text(entry, "function", link->function);
        json_set_figure(entry, "bytes", link->bytes);
    }
    list = json_set_array(object, "objects");
    VEC_EACH (finding, &explanation->findings) fill_finding(append_object(list), kernel, finding);
}

void explanations_print_json(const Explanations *explanations) {
    json_t *document = json_document(), *list = json_set_array(document, "kernels");
    VEC_EACH (explanation, &explanations->kernels) fill_kernel(append_object(list), explanation);
    json_set_texts(document, "notes", &explanations->notes);
    list = json_set_array(document, "problems");
    VEC_EACH (failure, &explanations->failures) json_array_append_new(list, json_text(failure->message));
    json_print(document);
}
