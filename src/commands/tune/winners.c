#include "commands/tune/winners.h"

#include "base/demangle.h"
#include "render/terminal.h"

static bool is_for(const Choice *entry, const Contest *contest) {
    return entry->arch == contest->candidates.items[0].choice.arch &&
           strcmp(entry->mangled, contest->mangled) == 0;
}

static bool was_tried(const Tuner *tuner, const Contest *contest) {
    VEC_EACH (other, &tuner->contests)
        if (other->candidates.count > 1 && strcmp(other->mangled, contest->mangled) == 0) return true;
    return false;
}

static Choice entry_of(Arena *arena, const Contest *contest, const Candidate *winner) {
    Choice entry = winner->choice;
    const char *name = terminal_safe(arena, demangle(arena, entry.mangled));
    entry.block = contest->threads;
    entry.remark =
        choice_is_original(&entry)
            ? arena_printf(arena, "%.200s: nothing beat the original%s", name,
                           contest_winner(contest) == winner ? "" : " without constants")
            : arena_printf(arena, "%.200s: %.2f times as fast", name, contest_gain(contest, winner));
    return entry;
}

static void set_general_entry(Arena *arena, const Contest *contest, Choices *plan) {
    Choice entry = entry_of(arena, contest, contest_general_winner(contest));
    Choice *old = choices_find(plan, entry.mangled, entry.arch);
    if (old)
        *old = entry;
    else
        VEC_PUSH(arena, plan, entry);
}

static void remove_entry(Choices *plan, Choice *entry) {
    plan->count--;
    memmove(entry, entry + 1, (size_t)(plan->items + plan->count - entry) * sizeof *entry);
}

// An older entry would take launches from what has just been measured as best for them.
static bool is_outdated(const Choice *entry, const Contest *contest) {
    return choice_is_specialised(entry) && is_for(entry, contest) &&
           (entry->code != contest->candidates.items[0].choice.code ||
            ((!entry->block || entry->block == contest->threads) &&
             values_may_match(&contest->launches, &contest->watched, &entry->constants)));
}

static void remove_outdated_entries(const Contest *contest, Choices *plan) {
    for (size_t i = plan->count; i-- > 0;)
        if (is_outdated(&plan->items[i], contest)) remove_entry(plan, &plan->items[i]);
}

static void make_room(Arena *arena, const Contest *contest, const Constants *constants, Choices *plan) {
    Choice *oldest = NULL;
    int count = 0;
    VEC_EACH (entry, plan) {
        if (!choice_is_specialised(entry) || !is_for(entry, contest)) continue;
        if (constants_equal(&entry->constants, constants)) {
            remove_entry(plan, entry);
            return;
        }
        if (!count++) oldest = entry;
    }
    if (!oldest || count < MOST_SPECIALISED_ENTRIES) return;
    note("a kernel can have only %d entries with constants, so this one is dropped: %s", count,
         terminal_safe(arena, choice_text(arena, oldest)));
    remove_entry(plan, oldest);
}

static void add_specialised_entry(Arena *arena, const Contest *contest, Choices *plan) {
    Choice entry = entry_of(arena, contest, contest_winner(contest));
    if (!choice_is_specialised(&entry)) return;
    // Its trial left the rest to the wrapper, and only the same entry is sure to build the same variant.
    entry.arrays.count = 0;
    entry.registers = 0;
    entry.spills_to_shared = false;
    make_room(arena, contest, &entry.constants, plan);
    VEC_PUSH(arena, plan, entry);
}

void winners_add(const Tuner *tuner, Choices *plan) {
    VEC_EACH (contest, &tuner->contests)
        if (contest->candidates.count > 1 && tuner->builds) remove_outdated_entries(contest, plan);
    VEC_EACH (contest, &tuner->contests) {
        // A kernel for which nothing else was tried gets no entry, and so keeps its usual variants.
        if (!contest->is_secondary && was_tried(tuner, contest))
            set_general_entry(tuner->arena, contest, plan);
        add_specialised_entry(tuner->arena, contest, plan);
    }
}
