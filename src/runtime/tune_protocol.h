// What `kernfit tune` agrees on with the wrapper and the injected library.
#pragma once

// A folder. The wrapper saves its decisions there, and the injected library what it saw.
#define TUNE_VARIABLE "KERNFIT_TUNE"
#define TUNE_BUILD_ENDING ".build" // the wrapper's JSON, with "sources"
// The plan to build with, in place of the user's; empty for none.
#define TUNE_TRIAL_VARIABLE "KERNFIT_TUNE_PLAN"

// A line for each launch: SYMBOL THREADS-IN-A-BLOCK NANOSECONDS. For a watched kernel, the block's three
// sides follow, and then the value of each watched argument, sign-extended, or '?' if it could not be read.
#define TUNE_TIMES_ENDING ".times"
// Lines of these, with a count, tell of launches that have no time.
#define TUNE_UNFINISHED "unfinished"
#define TUNE_DROPPED "dropped"

// If the folder has this file, its lines name the kernels to watch: SYMBOL PARAMETER:OFFSET:BYTES...
#define TUNE_WATCH_FILE "watch"

// One line on what a process copied back from the device: COPIES BYTES DIGEST UNREAD UNAWAITED.
// The digest is a sum, and so independent of order. The last two count copies that are not in it.
#define TUNE_RESULTS_ENDING ".results"
// If this is 1, the library may hold up a stream to read an asynchronous copy. Else that copy is "unawaited".
#define TUNE_AWAIT_VARIABLE "KERNFIT_TUNE_AWAIT"
