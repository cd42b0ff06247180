// The resource messages of nvcc, ptxas and nvlink, as they print them and as kernfit words them.
#pragma once
#include "gpu/launch.h"

// What a message's function is known to be.
typedef enum {
    SUBJECT_FUNCTION, // a kernel or a device function, if it names any
    SUBJECT_MENTION,  // anything, even a function that was never compiled
    SUBJECT_KERNEL,
    SUBJECT_BUILD, // it only says that an earlier error ended the build
    SUBJECT_STEP,  // it only says that a step of the build failed, before that step's own errors
} MessageSubject;

// In `pattern`, line breaks do not matter, nor does case unless it starts with two capitals. Braces take a
// value:
//
//   {name} {callee}   a function, quoted or not
//   {text}            anything up to the words that follow, or the rest of the line
//   any other         a number. {shared} {local} {frame} {stores} {loads} {parameters} and {cap}
//                     also become the kernel's figures, and {system} is added to the number before it
//
// `problem` and `fix` may repeat those values, and {threads:VALUE} is the most threads that fit on an SM with
// that many registers each.
typedef struct {
    const char *code;
    Severity severity; // unless its line says that it is worse
    MessageSubject subject;
    const char *pattern;
    const char *problem, *fix; // with no problem, the message is quoted
} MessageFormat;

// Where one pattern starts as another does, the longer comes first.
const MessageFormat *message_formats(size_t *count);
