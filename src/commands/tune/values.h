// The values that a kernel was launched with, and which of them are worth making constants. Pure functions.
#pragma once
#include "passes/constants.h"

// An integer argument that the wrapper could make a constant.
typedef struct {
    ConstantArgument field; // as a plan names it
    int bytes;
} Watched;

typedef VEC(Watched) WatchedVec;

typedef struct {
    bool is_known;
    int64_t number;
} Value;

// The launches of one run that have the same block and arguments.
typedef struct {
    VEC(Value) values; // the block's sides in one number, then each watched argument
    int run;
    double time;
} Launches;

typedef VEC(Launches) LaunchesVec;

// Reads the end of a line of the injected library's. False if it holds no block.
bool launches_read(Arena *arena, Str text, Launches *launches);

// As many values as can be had while the launches that have them all take `least_share` of the time. One that
// was seen in only one run, as a seed is, or that looks like an address, is never among them.
Constants values_that_stay(Arena *arena, const LaunchesVec *all, const WatchedVec *watched,
                           double least_share);

// Those that are known not to have these values.
LaunchesVec launches_without(Arena *arena, const LaunchesVec *all, const WatchedVec *watched,
                             const Constants *constants);
double launches_time(const LaunchesVec *all);
