#include "commands/launch/variants.h"

#include <inttypes.h>

static VariantUse unusable(VariantUse use, const char *code, const char *reason) {
    use.is_usable = false;
    use.code = code;
    use.reason = reason;
    return use;
}

VariantUse variant_use(Arena *arena, const Answer *answer, const KernelVariant *variant) {
    const Launch *launch = &answer->launch;
    const Arch *arch = &answer->device->limits;
    int64_t threads = launch_volume(launch->block);
    VariantUse use = {variant, {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, true, true, NULL,
                      NULL};
    if (!answer->verdict.ok)
        return unusable(use, "launch-fails", "the launch fails, as it does without kernfit");
    if (launch->cooperative) return unusable(use, "cooperative", "a cooperative launch runs the original");
    if (launch->cluster[0] > 0 || launch->required_cluster[0] > 0)
        return unusable(use, "clusters", "a launch with clusters runs the original");
    for (int side = 0; side < 3 && variant->required_block[0]; side++)
        if (launch->block[side] != variant->required_block[side])
            return unusable(use, "other-block", "it is specialised for another block");
    use.fit = variant_fit(arch, answer->kernel, variant, threads, launch->dynamic_shared);
    if (use.fit.largest_block != UNKNOWN && threads > use.fit.largest_block)
        return unusable(use, "block-too-large",
                        arena_printf(arena, "it allows only %d threads", use.fit.largest_block));
    use.is_known = use.fit.blocks_per_sm != UNKNOWN;
    if (!use.is_known)
        return unusable(use, "no-manifest",
                        "what it needs is in the manifest, which this file lacks; give the object");
    if (use.fit.blocks_per_sm) return use;
    return unusable(use, "shared-too-large",
                    arena_printf(arena,
                                 "it needs %" PRId64 " bytes of shared memory against a limit of %d; %s",
                                 use.fit.shared_bytes, arch->shared_opt_in,
                                 use.fit.most_threads
                                     ? arena_printf(arena, "it fits up to %d threads", use.fit.most_threads)
                                     : "no block is small enough"));
}
