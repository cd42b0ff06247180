// Links the driver and NVRTC, and takes the address of what it calls. Usage: linked SOURCE-TEXT
#include <stddef.h>

int cuCtxSetCurrent(void *context);
int cuModuleLoadData(void **module, const void *code);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned shared, void *stream, void **arguments, void **extra);
int nvrtcCreateProgram(void **program, const char *source, const char *name, int, void *, void *);
int nvrtcCompileProgram(void *program, int count, const char **options);
int nvrtcGetCUBIN(void *program, char *cubin);

int main(int argc, char **argv) {
    static char cubin[1 << 20];
    void *program = NULL, *module = NULL, *function = NULL;
    int (*volatile load)(void **, const void *) = cuModuleLoadData;
    return argc != 2 || cuCtxSetCurrent(&module) ||
           nvrtcCreateProgram(&program, argv[1], "a.cu", 0, NULL, NULL) ||
           nvrtcCompileProgram(program, 1, (const char *[]){"-arch=sm_90"}) ||
           nvrtcGetCUBIN(program, cubin) || load(&module, cubin) ||
           cuModuleGetFunction(&function, module, "votes") ||
           cuLaunchKernel(function, 1000, 1, 1, 128, 1, 1, 0, NULL, (void *[]){&(long){64}, &(int){7}}, NULL);
}
