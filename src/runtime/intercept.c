#include "runtime/intercept.h"

#include "runtime/driver.h"
#include "runtime/settings.h"
#include "runtime/shape.h"
#include "runtime/verbose.h"

#include <errno.h>
#include <string.h>

enum { MOST_ATTRIBUTES = 16 };

// One call of the program's.
typedef struct {
    bool is_ex;
    LaunchFunction *real;
    LaunchExFunction *real_ex;
    const void *kernel;
    const Config *config;
    void **arguments;
    Handle stream; // as the driver names it
} Call;

// What is to be done with it. A zeroed one runs the original, untimed.
typedef struct {
    Binding *binding;
    Shape *shape;
    Turn turn;
    Arm arm;
    Sample *sample;
    bool is_first; // of its shape
} Decision;

static int launch_original(const Call *call) {
    const Config *config = call->config;
    if (call->is_ex) return call->real_ex(config, call->kernel, call->arguments);
    return call->real(call->kernel, config->grid, config->block, call->arguments, config->shared,
                      config->stream);
}

// Others tie a launch to its neighbours or to its occupancy, or are newer than we are.
static bool is_plain_attribute(const Attribute *attribute) {
    switch (attribute->id) {
    case CU_LAUNCH_IGNORED:
    case CU_LAUNCH_ACCESS_WINDOW:
    case CU_LAUNCH_PRIORITY:
    case CU_LAUNCH_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_SYNC_DOMAIN:
    case CU_LAUNCH_CARVEOUT: return true;
    case CU_LAUNCH_COOPERATIVE:
    case CU_LAUNCH_PROGRAMMATIC_SERIALIZATION: return attribute->value.number == 0;
    default: return false;
    }
}

static bool is_within(Dim3 sides, unsigned x, unsigned y, unsigned z) {
    return sides.x && sides.y && sides.z && sides.x <= x && sides.y <= y && sides.z <= z;
}

static bool is_plain_launch(const Config *config) {
    if (!config || !is_within(config->grid, INT32_MAX, UINT16_MAX, UINT16_MAX) ||
        !is_within(config->block, 1024, 1024, 64) || config->shared > INT32_MAX ||
        config->attribute_count >= MOST_ATTRIBUTES || (config->attribute_count && !config->attributes))
        return false;
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (!is_plain_attribute(&config->attributes[i])) return false;
    return true;
}

// Whether the original would run, and without clusters. The program can change these settings at any time.
static bool original_accepts(const Binding *binding, const Config *config) {
    enum { FIRST_ARCH_WITH_CLUSTERS = 90 };
    Handle original = binding->original;
    return original && (int)(config->block.x * config->block.y * config->block.z) <= binding->largest_block &&
           (!config->shared ||
            (int)config->shared <= function_attribute(original, CU_FUNCTION_DYNAMIC_LIMIT)) &&
           (binding->device.arch < FIRST_ARCH_WITH_CLUSTERS ||
            function_attribute(original, CU_FUNCTION_CLUSTER_WIDTH) == 0) &&
           (cuda.version < CU_FIRST_WITH_SHARED_MODE ||
            function_attribute(original, CU_FUNCTION_SHARED_MODE) <= 0);
}

// Any error counts: the legacy stream gives one while another stream is captured.
static bool is_captured(Handle stream) {
    int status = 0;
    return cuda.cuStreamIsCapturing(stream, &status) != 0 || status != 0;
}

static void collect_times(Binding *binding) {
    int mode = driver_relax_capture();
    if (mode < 0) return;
    double time = 0;
    for (const Sample *sample; (sample = timer_collect(&binding->timer, &time));)
        verbose_outcome(sample->shape, race_record(&sample->shape->race, sample->turn, time));
    driver_restore_capture(mode);
}

static void take_turn(Decision *decision) {
    Binding *binding = decision->binding;
    Shape *shape = decision->shape;
    if (binding->timer.count) collect_times(binding);
    decision->turn = shape->is_fixed ? (Turn){.arm = shape->race.leader}
                                     : race_next(&shape->race, !timer_is_full(&binding->timer));
    decision->arm = shape->arms[decision->turn.arm];
    if (decision->turn.purpose == TURN_UNTIMED) return;
    int mode = driver_relax_capture();
    Sample *sample = timer_take(&binding->timer, shape, decision->turn);
    driver_restore_capture(mode);
    if (sample->state == SAMPLE_LAUNCHING) decision->sample = sample;
}

static Binding *open_binding(RegisteredKernel *kernel) {
    int mode = driver_relax_capture();
    Binding *binding = binding_open(kernel);
    driver_restore_capture(mode);
    return binding;
}

static Decision decide(RegisteredKernel *kernel, const Call *call) {
    Decision original = {0}, decision = {.binding = binding_find(kernel)};
    if (!decision.binding) decision.binding = open_binding(kernel);
    if (!decision.binding) return original;
    Shape *shape = shape_find(decision.binding, call->config, call->arguments);
    if (shape && (shape->is_fixed ? shape->race.leader == ORIGINAL : race_skips(&shape->race)))
        return original;
    if (!original_accepts(decision.binding, call->config) || is_captured(call->stream)) return original;
    if (!shape) {
        int mode = driver_relax_capture();
        shape = shape_open(decision.binding, call->config, call->arguments);
        driver_restore_capture(mode);
        if (!shape) return original;
        decision.is_first = true;
    }
    decision.shape = shape;
    take_turn(&decision);
    return decision;
}

static int launch_variant(const Call *call, const Arm *arm) {
    const Config *config = call->config;
    const VariantRecord *record = arm->variant->record;
    if (record->parameter_count && !call->arguments) return -1;
    DriverLaunchConfig launch = {config->grid, config->block,      arm->shared,
                                 call->stream, config->attributes, config->attribute_count};
    Attribute attributes[MOST_ATTRIBUTES];
    bool has_carveout = false;
    for (unsigned i = 0; i < config->attribute_count; i++) {
        attributes[i] = config->attributes[i];
        has_carveout |= attributes[i].id == CU_LAUNCH_CARVEOUT;
    }
    if (arm->carveout != NO_CARVEOUT && !has_carveout) {
        attributes[launch.attribute_count++] = (Attribute){CU_LAUNCH_CARVEOUT, .value.number = arm->carveout};
        launch.attributes = attributes;
    }
    if (!record->slab_bytes)
        return cuda.cuLaunchKernelEx(&launch, arm->variant->function, call->arguments, NULL);
    // The kernel reads the low word. The high one tells `kernfit run` what the program asked for.
    uint64_t slab = arm->slab_address | (uint64_t)config->shared << 32U;
    void *arguments[MOST_PARAMETERS];
    for (int i = 0; i < record->parameter_count; i++) arguments[i] = call->arguments[i];
    arguments[record->parameter_count] = &slab;
    return cuda.cuLaunchKernelEx(&launch, arm->variant->function, arguments, NULL);
}

// `refusal` is the driver's error for a variant, and `status` the error that the program gets.
static void follow_up(const Decision *decision, bool is_timed, int refusal, int status) {
    Shape *shape = decision->shape;
    if (decision->sample) decision->sample->state = is_timed ? SAMPLE_RUNNING : SAMPLE_LOST;
    decision->binding->has_run_original |= !status && (refusal || !decision->arm.variant);
    if (!shape->has_all_arms) {
        int mode = driver_relax_capture();
        shape_add_other_arms(decision->binding, shape);
        driver_restore_capture(mode);
    }
    if (!decision->arm.variant || !refusal || status) return;
    verbose_shape(shape, "cannot run %s: its launch gave error %d", variant_symbol(decision->arm.variant),
                  refusal);
    race_drop_arm(&shape->race, decision->turn.arm);
}

static int serve(const Call *call) {
    RegisteredKernel *kernel = registry_find(call->kernel);
    if (!kernel || settings_get()->is_disabled || !is_plain_launch(call->config))
        return launch_original(call);
    int programs_errno = errno;
    Decision decision = {0};
    if (driver_open()) {
        pthread_mutex_lock(&kernel->lock);
        decision = decide(kernel, call);
        pthread_mutex_unlock(&kernel->lock);
    }
    errno = programs_errno;
    // A launch can block on a full queue, so it is made without the lock.
    const Sample *sample = decision.sample;
    bool is_timed = sample && cuda.cuEventRecord(sample->start, call->stream) == 0;
    int refusal = decision.arm.variant ? launch_variant(call, &decision.arm) : 0;
    int status = decision.arm.variant && !refusal ? 0 : launch_original(call);
    is_timed = is_timed && !refusal && !status && cuda.cuEventRecord(sample->stop, call->stream) == 0;
    if (!sample && !refusal && !decision.is_first) return status;
    pthread_mutex_lock(&kernel->lock);
    follow_up(&decision, is_timed, refusal, status);
    pthread_mutex_unlock(&kernel->lock);
    errno = programs_errno;
    return status;
}

static Handle driver_stream(Handle stream, int is_per_thread) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own name for that stream
    return !stream && is_per_thread ? (Handle)CU_PER_THREAD_STREAM : stream;
}

int intercept_launch(LaunchFunction *real, int is_per_thread, const void *kernel, Dim3 grid, Dim3 block,
                     void **arguments, size_t shared, Handle stream) {
    Config config = {grid, block, shared, stream, NULL, 0};
    return serve(
        &(Call){false, real, NULL, kernel, &config, arguments, driver_stream(stream, is_per_thread)});
}

int intercept_launch_ex(LaunchExFunction *real, int is_per_thread, const Config *config, const void *kernel,
                        void **arguments) {
    Handle stream = driver_stream(config ? config->stream : NULL, is_per_thread);
    return serve(&(Call){true, NULL, real, kernel, config, arguments, stream});
}

// `preference` is NULL to leave it as it is.
static void load_variants(const void *kernel, const int *preference) {
    RegisteredKernel *known = registry_find(kernel);
    int programs_errno = errno;
    if (known && !settings_get()->is_disabled && driver_open()) {
        pthread_mutex_lock(&known->lock);
        Binding *binding = binding_find(known);
        if (!binding) binding = open_binding(known);
        int mode = driver_relax_capture();
        for (int i = 0; binding && binding->original && i < binding->variant_count; i++)
            binding_load(binding, &binding->variants[i]);
        if (binding && preference) binding_prefer_cache(binding, *preference);
        driver_restore_capture(mode);
        pthread_mutex_unlock(&known->lock);
    }
    errno = programs_errno;
}

void intercept_preload(const void *kernel) {
    load_variants(kernel, NULL);
}

void intercept_cache_preference(const void *kernel, int preference) {
    load_variants(kernel, &preference);
}
