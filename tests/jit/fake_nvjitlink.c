// An nvJitLink whose links come out as the test says. The cubin is the file that FAKE_CUBIN names. The PTX of
// the Nth link in a process is N.ptx in the folder FAKE_LINKS, or last.ptx there; each such link is noted in
// `log`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the signatures are nvJitLink's

static char bytes[1 << 20];
static size_t size;

static int read_file(FILE *file, size_t *result) {
    *result = size = fread(bytes, 1, sizeof bytes, file);
    return fclose(file);
}

static FILE *open_in_links(const char *name, const char *mode) {
    char path[1000];
    snprintf(path, sizeof path, "%s/%s", getenv("FAKE_LINKS"), name);
    return fopen(path, mode);
}

int nvJitLinkCreate(void **link, unsigned count, const char **options) {
    *link = bytes;
    return 0;
}
int nvJitLinkAddData(void *link, int kind, const void *data, size_t count, const char *name) {
    return 0;
}
int nvJitLinkComplete(void *link) {
    return 0;
}
int nvJitLinkDestroy(void **link) {
    return 0;
}
int nvJitLinkGetLinkedCubinSize(void *link, size_t *result) {
    return read_file(fopen(getenv("FAKE_CUBIN"), "rb"), result);
}
int nvJitLinkGetLinkedCubin(void *link, void *cubin) {
    memcpy(cubin, bytes, size);
    return 0;
}
int nvJitLinkGetLinkedPtx(void *link, void *ptx) {
    return nvJitLinkGetLinkedCubin(link, ptx);
}

int nvJitLinkGetLinkedPtxSize(void *link, size_t *result) {
    static int count;
    char name[32];
    snprintf(name, sizeof name, "%d.ptx", ++count);
    FILE *log = open_in_links("log", "a"), *file = open_in_links(name, "rb");
    fputc('.', log);
    fclose(log);
    return read_file(file ? file : open_in_links("last.ptx", "rb"), result);
}
// NOLINTEND(misc-unused-parameters)
