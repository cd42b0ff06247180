#include "commands/tune/winners.h"

#include "base/demangle.h"
#include "render/terminal.h"

static bool is_for(const PlanEntry *entry, const Contest *contest) {
    return entry->arch == contest->candidates.items[0].choice.arch &&
           strcmp(entry->mangled, contest->mangled) == 0;
}

static bool was_tried(const Tuner *tuner, const Contest *contest) {
    VEC_EACH (other, &tuner->contests)
        if (other->candidates.count > 1 && strcmp(other->mangled, contest->mangled) == 0) return true;
    return false;
}

static const char *remark_on(Arena *arena, const Contest *contest, const Candidate *winner) {
    const char *name = terminal_safe(arena, demangle(arena, contest->mangled));
    return choice_is_original(&winner->choice)
               ? arena_printf(arena, "%.200s: nothing beat the original%s", name,
                              contest_winner(contest) == winner ? "" : " without constants")
               : arena_printf(arena, "%.200s: %.2f times as fast", name, contest_gain(contest, winner));
}

static void set_general_entry(Arena *arena, const Contest *contest, Plan *plan) {
    const Candidate *winner = contest_general_winner(contest);
    PlanEntry entry = contest_entries(arena, contest, &winner->choice).items[0];
    entry.remark = remark_on(arena, contest, winner);
    PlanEntry *old = plan_find(plan, entry.mangled, entry.arch);
    if (old)
        *old = entry;
    else
        VEC_PUSH(arena, plan, entry);
}

static void remove_entry(Plan *plan, PlanEntry *entry) {
    plan->count--;
    memmove(entry, entry + 1, (size_t)(plan->items + plan->count - entry) * sizeof *entry);
}

// An older entry would take launches from what has just been measured as best for them.
static bool is_outdated(Arena *arena, const PlanEntry *entry, const Contest *contest) {
    if (!plan_entry_is_specialised(entry) || !is_for(entry, contest)) return false;
    if (entry->code != contest->candidates.items[0].choice.code) return true;
    return (!entry->block || entry->block == contest->threads) &&
           launches_without(arena, &contest->launches, &contest->watched, &entry->constants).count <
               contest->launches.count;
}

static void remove_outdated_entries(Arena *arena, const Contest *contest, Plan *plan) {
    for (size_t i = plan->count; i-- > 0;)
        if (is_outdated(arena, &plan->items[i], contest)) remove_entry(plan, &plan->items[i]);
}

static void make_room(Arena *arena, const Contest *contest, const Constants *constants, Plan *plan) {
    PlanEntry *oldest = NULL;
    int count = 0;
    VEC_EACH (entry, plan) {
        if (!plan_entry_is_specialised(entry) || !is_for(entry, contest)) continue;
        if (constants_equal(&entry->constants, constants)) {
            remove_entry(plan, entry);
            return;
        }
        if (!count++) oldest = entry;
    }
    if (!oldest || count < MOST_SPECIALISED_ENTRIES) return;
    note("a kernel can have only %d entries with constants, so this one is dropped: %s", count,
         terminal_safe(arena, plan_entry_text(arena, oldest)));
    remove_entry(plan, oldest);
}

static void add_specialised_entries(Arena *arena, const Contest *contest, Plan *plan) {
    const Candidate *winner = contest_winner(contest);
    if (!plan_entry_is_specialised(&winner->choice)) return;
    Plan entries = contest_entries(arena, contest, &winner->choice);
    VEC_EACH (entry, &entries) {
        if (entry == entries.items) entry->remark = remark_on(arena, contest, winner);
        make_room(arena, contest, &entry->constants, plan);
        VEC_PUSH(arena, plan, *entry);
    }
}

void winners_add(const Tuner *tuner, Plan *plan) {
    VEC_EACH (contest, &tuner->contests)
        if (contest->candidates.count > 1 && tuner->builds)
            remove_outdated_entries(tuner->arena, contest, plan);
    VEC_EACH (contest, &tuner->contests) {
        // A kernel for which nothing else was tried gets no entry, and so keeps its usual variants.
        if (!contest->is_secondary && was_tried(tuner, contest))
            set_general_entry(tuner->arena, contest, plan);
        add_specialised_entries(tuner->arena, contest, plan);
    }
}
