#include "commands/tune/contest.h"

// Less than this is a tie. A single run has no spread to judge by, so it must show more, and so must runs
// that are not bracketed.
static const double LEAST_GAIN = 1.02, LEAST_GAIN_OF_ONE_RUN = 1.25;
enum { LEAST_RUNS = 2, MOST_RUNS = 5 };

bool choice_is_original(const PlanEntry *choice) {
    return !plan_entry_moves_arrays(choice) && !choice->registers && !choice->spills_to_shared &&
           !plan_entry_is_specialised(choice);
}

bool choices_are_alike(const PlanEntry *a, const PlanEntry *b) {
    for (size_t i = 0; i < a->arrays.count || i < b->arrays.count; i++)
        if (plan_entry_placement(a, (int)i) != plan_entry_placement(b, (int)i)) return false;
    return a->arch == b->arch && a->code == b->code && a->carveout == b->carveout &&
           a->registers == b->registers && a->spills_to_shared == b->spills_to_shared &&
           constants_equal(&a->constants, &b->constants);
}

Contest contest_start(Arena *arena, const PlanEntry *any_choice, int threads) {
    Contest contest = {.mangled = any_choice->mangled, .threads = threads};
    PlanEntry original = {
        .mangled = any_choice->mangled, .arch = any_choice->arch, .code = any_choice->code, .carveout = -1};
    VEC_PUSH(arena, &original.arrays, PLACE_LOCAL);
    VEC_PUSH(arena, &contest.candidates, (Candidate){.choice = original});
    return contest;
}

Candidate *contest_find(const Contest *contest, const PlanEntry *choice) {
    if (choice_is_original(choice)) return contest->candidates.items;
    VEC_EACH (candidate, &contest->candidates)
        if (choices_are_alike(&candidate->choice, choice)) return candidate;
    return NULL;
}

static Candidate *find_or_add(Arena *arena, Contest *contest, const PlanEntry *choice) {
    Candidate *candidate = contest_find(contest, choice);
    if (candidate) return candidate;
    VEC_PUSH(arena, &contest->candidates, (Candidate){.choice = *choice});
    return &contest->candidates.items[contest->candidates.count - 1];
}

void contest_add_time(Arena *arena, Contest *contest, const PlanEntry *choice, double time) {
    Candidate *candidate = find_or_add(arena, contest, choice);
    if (candidate->is_rejected) return;
    if (candidate == contest->candidates.items)
        VEC_EACH (other, &contest->candidates) other->is_bracketed = true;
    // Kept in order.
    VEC_PUSH(arena, &candidate->times, time);
    for (size_t i = candidate->times.count - 1; i > 0 && candidate->times.items[i - 1] > time; i--) {
        candidate->times.items[i] = candidate->times.items[i - 1];
        candidate->times.items[i - 1] = time;
    }
}

void contest_reject(Arena *arena, Contest *contest, const PlanEntry *choice) {
    if (!choice_is_original(choice))
        *find_or_add(arena, contest, choice) = (Candidate){.choice = *choice, .is_rejected = true};
}

Plan contest_entries(Arena *arena, const Contest *contest, const PlanEntry *choice) {
    Plan entries = {0};
    PlanEntry entry = *choice;
    entry.block = contest->threads;
    // A trial of constants leaves the rest to the wrapper, and only the same entry is sure to build the same.
    if (plan_entry_is_specialised(choice)) {
        entry.arrays.count = 0;
        entry.registers = 0;
        entry.spills_to_shared = false;
    }
    VEC_PUSH(arena, &entries, entry);
    for (size_t i = 1; i < contest->sets.count && constants_equal(contest->sets.items, &choice->constants);
         i++) {
        entry.constants = contest->sets.items[i];
        VEC_PUSH(arena, &entries, entry);
    }
    return entries;
}

double candidate_median(const Candidate *candidate) {
    size_t count = candidate->times.count;
    return count ? (candidate->times.items[count / 2] + candidate->times.items[(count - 1) / 2]) / 2 : 0;
}

// Its slowest run must beat the original's fastest. With four runs or more, one outlier of each is let go.
static bool stands_clear(const Candidate *candidate, const Candidate *original) {
    size_t count = candidate->times.count, others = original->times.count;
    if (!count || !others) return false;
    double slowest = candidate->times.items[count - 1 - (count > 3)],
           fastest = original->times.items[others > 3];
    bool is_confirmed = count >= LEAST_RUNS && others >= LEAST_RUNS && candidate->is_bracketed;
    return slowest * (is_confirmed ? LEAST_GAIN : LEAST_GAIN_OF_ONE_RUN) < fastest;
}

// On a tie `best` stands, and then the earlier, and so simpler, choice.
static const Candidate *faster_than(const Contest *contest, const Candidate *best, bool is_specialised,
                                    bool must_stand_clear) {
    VEC_EACH (candidate, &contest->candidates)
        if (candidate->times.count && plan_entry_is_specialised(&candidate->choice) == is_specialised &&
            candidate_median(candidate) * LEAST_GAIN < candidate_median(best) &&
            (!must_stand_clear || stands_clear(candidate, contest->candidates.items)))
            best = candidate;
    return best;
}

static const Candidate *fastest(const Contest *contest, bool must_stand_clear) {
    const Candidate *general = faster_than(contest, contest->candidates.items, false, must_stand_clear);
    return faster_than(contest, general, true, must_stand_clear);
}

const Candidate *contest_open_question(const Contest *contest) {
    const Candidate *original = contest->candidates.items, *best = fastest(contest, false);
    if (contest->is_secondary && !plan_entry_is_specialised(&best->choice)) return NULL;
    size_t runs = best->times.count < original->times.count ? best->times.count : original->times.count;
    bool is_open =
        runs < LEAST_RUNS || !best->is_bracketed || (runs < MOST_RUNS && !stands_clear(best, original));
    return best != original && is_open ? best : NULL;
}

bool contest_needs_original(const Contest *contest, const Candidate *open) {
    return !open->is_bracketed || contest->candidates.items[0].times.count < open->times.count;
}

const Candidate *contest_winner(const Contest *contest) {
    return fastest(contest, true);
}

const Candidate *contest_general_winner(const Contest *contest) {
    return faster_than(contest, contest->candidates.items, false, true);
}

double contest_gain(const Contest *contest, const Candidate *candidate) {
    double time = candidate_median(candidate);
    return time > 0 ? candidate_median(contest->candidates.items) / time : 1;
}
