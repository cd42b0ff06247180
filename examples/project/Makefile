# An ordinary Makefile, which knows nothing of kernfit: make NVCC="kernfit nvcc"
NVCC ?= nvcc
NVCCFLAGS ?= -arch=sm_90

mode: mode.o
	$(NVCC) $(NVCCFLAGS) $^ -o $@

%.o: %.cu
	$(NVCC) $(NVCCFLAGS) -MMD -MP -c $< -o $@

-include mode.d
