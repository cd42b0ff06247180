// A program for the stand-in driver, with what `kernfit tune` records. Each argument is a step.
#include "mock_cuda.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 64, PITCH = 16, WIDTH = 8, UNIFIED = 4 };

static char *device, *pinned, *managed;
static int stream;
// A call's arguments are given as pointers.
static void *const size = (void *)BYTES; // NOLINT(performance-no-int-to-ptr)

static void fetch(void *destination) {
    memcpy(destination, device, BYTES);
}

static void copy(const char *call, void *destination, const void *source) {
    memmove(destination, source, BYTES);
    mock_call(call, (const void *[]){destination, source, size}, NULL, 0);
}

static void start_copy(const char *call, void *destination) {
    mock_enqueue(fetch, destination);
    mock_call(call, (void *[]){destination, device, size, &stream}, NULL, 0);
}

static void copy_and_reuse(const char *call, char *buffer) {
    memset(buffer, 1, BYTES);
    start_copy(call, buffer);
    mock_drain();
    memset(buffer, 2, BYTES);
}

static void copy_from_array(char *destination) {
    fetch(destination);
    mock_call("cuMemcpyAtoH_v2", (void *[]){destination, &stream, NULL, size}, NULL, 0);
}

static void copy_batch(void) {
    void *destinations[] = {device + BYTES, pinned}, *sources[] = {device, device};
    size_t sizes[] = {BYTES, BYTES};
    mock_enqueue(fetch, pinned);
    mock_call("cuMemcpyBatchAsync_v2",
              (void *[]){destinations, sources, sizes, (void *)2, NULL, NULL, NULL, &stream}, NULL, 0);
    mock_drain();
}

// Two rows, in one layer or two, amid bytes that differ in every run.
static void copy_rows(bool has_layers) {
    char box[3][4][PITCH];
    for (size_t i = 0; i < sizeof box; i++) ((char *)box)[i] = (char)(getpid() + i);
    memcpy(&box[1][1][2], device, WIDTH);
    memcpy(has_layers ? &box[2][1][2] : &box[1][2][2], device + WIDTH, WIDTH);
    Copy2D flat = {
        {.place = {UNIFIED, .device = device}}, {2, 5, {MEMORY_HOST, .host = box}, PITCH}, WIDTH, 2};
    Copy3D deep = {{.place = {.type = MEMORY_ARRAY}},
                   {2, 1, 1, .place = {UNIFIED, .device = box}, .pitch = PITCH, .height = 4},
                   WIDTH,
                   1,
                   2};
    mock_call(has_layers ? "cuMemcpy3D_v2" : "cuMemcpy2DUnaligned_v2",
              (void *[]){has_layers ? (void *)&deep : &flat}, NULL, 0);
}

static void *copy_in_thread(void *buffer) {
    for (int i = 0; i < 200; i++) copy_and_reuse("cuMemcpyDtoHAsync_v2", buffer);
    return NULL;
}

static void copy_in_threads(void) {
    pthread_t ids[4];
    for (int i = 0; i < 4; i++) pthread_create(&ids[i], NULL, copy_in_thread, pinned + BYTES * i);
    for (int i = 0; i < 4; i++) pthread_join(ids[i], NULL);
}

static void nothing(void *unused) {
    (void)unused;
}

// The memory goes while the stream has yet to move on from the copy.
static void lose_buffer(bool with_context) {
    mock_call("cuMemcpyDtoHAsync_v2", (void *[]){pinned + BYTES, device, size, &stream}, NULL, 0);
    if (with_context)
        mock_resource(RESOURCE_CONTEXT_ENDING, NULL);
    else
        mock_call("cuMemFreeHost", &pinned, NULL, 0);
    munmap(pinned, MOCK_REGION_BYTES);
    mock_drain();
}

static void capture_copy(void) {
    mock_capture("cuStreamBeginCapture_v2", &stream);
    mock_call("cuMemcpyDtoHAsync_v2", (void *[]){pinned, device, size, &stream}, NULL, 0);
    mock_capture("cuStreamEndCapture", NULL);
    if (mock_drain()) abort();
}

// Stands for a host function of the program's that waits for the stream, and so for any other in it.
static void hang_if_held_up(void) {
    mock_enqueue(nothing, NULL);
    mock_call("cuMemcpyDtoHAsync_v2", (void *[]){pinned, device, size, &stream}, NULL, 0);
    if (mock_drain() > 1) pause();
}

static void launch(const char *name, size_t parameters, bool is_extended, int number) {
    MockKernel kernel = {name, .parameters = parameters};
    struct {
        int32_t first;
        int16_t second, third;
    } members = {number, -2, 7};
    int64_t whole = INT64_C(1) << 33;
    void *values[] = {&members, parameters > 1 ? &whole : NULL};
    DriverLaunch plain = {&kernel, {{1, 1, 1}, {64, 1, 1}}, .parameters = values};
    if (is_extended)
        mock_launch_ex(&kernel, 64, 0, values, 0);
    else
        mock_call("cuLaunchKernel", &plain, name, 0);
    mock_activity(&kernel, 1000 + (uint64_t)number, 0);
}

// As a program that the wrapper built would, with a variant that is twice as fast.
static void launch_as_told(void) {
    const char *disabled = getenv("KERNFIT_DISABLE");
    bool is_variant = disabled && strcmp(disabled, "0") == 0;
    launch(is_variant ? "k__kernfit_t_sm90_0000abcd_12345678" : "k", 2, false, is_variant ? 500 : 1000);
}

int main(int argc, char **argv) {
    char pageable[BYTES], other[BYTES] = "";
    device = mock_region(MOCK_DEVICE), pinned = mock_region(MOCK_PINNED), managed = mock_region(MOCK_MANAGED);
    for (int i = 0; i < BYTES; i++) device[i] = managed[i] = (char)i;
    mock_start();
    for (char **step = argv + 1; step < argv + argc; step++) {
#define IS(name) (strcmp(*step, name) == 0)
        if (IS("change")) device[WIDTH + 1]++, managed[0]++;
        if (IS("change-if-variant")) device[0] = *getenv("KERNFIT_DISABLE");
        if (IS("plain")) copy("cuMemcpyDtoH_v2", pageable, device);
        if (IS("default")) copy("cuMemcpy_ptds", pinned, device);
        if (IS("from-managed")) copy("cuMemcpy_ptds", pageable, managed);
        if (IS("array")) copy_from_array(pageable);
        if (IS("to-pinned")) copy_and_reuse("cuMemcpyDtoHAsync_v2", pinned);
        if (IS("to-pageable")) copy_and_reuse("cuMemcpyAsync_ptsz", pageable);
        if (IS("batch")) copy_batch();
        if (IS("2d") || IS("3d")) copy_rows(IS("3d"));
        if (IS("to-device")) copy("cuMemcpyDtoH_v2", device + BYTES, device);
        if (IS("to-managed")) copy("cuMemcpy_ptds", managed, device);
        if (IS("on-host")) copy("cuMemcpy_ptds", pageable, other);
        if (IS("failed")) mock_call("cuMemcpyDtoH_v2", (void *[]){(void *)8, device, size}, NULL, 1);
        if (IS("threads")) copy_in_threads();
        if (IS("freed") || IS("reset")) lose_buffer(IS("reset"));
        if (IS("captured")) capture_copy();
        if (IS("never-awaited")) start_copy("cuMemcpyDtoHAsync_v2", pinned);
        if (IS("gate")) hang_if_held_up();
        if (IS("fork") && (fork() == 0 ? exit(0), 0 : wait(NULL))) continue;
        if (IS("launch") || IS("launch-ex")) launch("k", 2, IS("launch-ex"), atoi(step[1]));
        if (IS("namesake")) launch("k", 1, false, 5);
        if (IS("unwatched")) launch("other", 2, false, 5);
        if (IS("replay"))
            mock_call("cuGraphLaunch", NULL, NULL, 0), mock_activity(&(MockKernel){.name = "k"}, 1005, 0);
        if (IS("no-kernel")) mock_runtime_launch_unnamed(&step, 0);
        if (IS("as-told")) launch_as_told();
    }
}
