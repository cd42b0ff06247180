#include "stack.h"

#include "driver.h"
#include "table.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void stack_capture(Stack *stack) {
    stack->count = backtrace(stack->frames, DEEPEST_STACK);
}

uint64_t stack_hash(uint64_t hash, const Stack *stack) {
    for (int i = 0; i < stack->count; i++) hash = hash_pointer(hash, stack->frames[i]);
    return hash;
}

typedef struct {
    uintptr_t address, bias;
    const char *path;
} Owner;

// dladdr would do, but it also searches the symbols, which takes milliseconds in a large library.
static int find_owner(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    Owner *owner = data;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD) continue;
        if (owner->address - module->dlpi_addr - segment->p_vaddr >= segment->p_memsz) continue;
        owner->bias = module->dlpi_addr;
        owner->path = *module->dlpi_name ? module->dlpi_name : "/proc/self/exe";
        return 1;
    }
    return 0;
}

static EventId module_event(const char *path) {
    uint64_t key = hash_text(hash_text(0, "module"), path);
    EventId id = journal_find(key);
    if (id) return id;
    char *absolute = realpath(path, NULL);
    Event event;
    event_begin(&event, "module");
    event_text(&event, "path", absolute ? absolute : path);
    free(absolute);
    return event_finish(&event, key);
}

void event_addresses(Event *event, const char *key, void *const *addresses, int count) {
    long long numbers[2 * DEEPEST_STACK];
    size_t used = 0;
    for (int i = 0; i < count && i < DEEPEST_STACK; i++) {
        Owner owner = {.address = (uintptr_t)addresses[i]};
        if (!dl_iterate_phdr(find_owner, &owner)) continue;
        numbers[used++] = module_event(owner.path);
        numbers[used++] = (long long)(owner.address - owner.bias);
    }
    event_numbers(event, key, numbers, used);
}

void event_python_stack(Event *event) {
    // This is what faulthandler prints with. It needs no interpreter lock, which a caller may have let go.
    void *(*this_thread)(void) = NULL;
    void (*dump)(int file, void *thread) = NULL;
    if (!bind_function(RTLD_DEFAULT, "PyGILState_GetThisThreadState", &this_thread) ||
        !bind_function(RTLD_DEFAULT, "_Py_DumpTraceback", &dump) || !this_thread())
        return;
    int file = memfd_create("traceback", MFD_CLOEXEC);
    if (file < 0) return;
    dump(file, this_thread());
    char text[4096] = "";
    if (pread(file, text, sizeof text - 1, 0) > 0) event_text(event, "python", text);
    close(file);
}
