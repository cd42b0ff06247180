# With KERNFIT_FUZZ each fuzz_NAME.c is a libFuzzer program (see ./run). Otherwise it is a test that replays
# cases/NAME, where every input that once crashed is kept.
option(KERNFIT_FUZZ "Build the libFuzzer programs; needs Clang and KERNFIT_SANITIZE" OFF)
if(KERNFIT_FUZZ)
  target_compile_options(kernfit_core PRIVATE -fsanitize=fuzzer-no-link)
  # The arena gives each allocation its own block under this macro, which Clang does not define.
  target_compile_definitions(kernfit_core PRIVATE __SANITIZE_ADDRESS__)
endif()

# mutate_text.c is compiled even where nothing calls it, so that the linters see it.
add_library(fuzz_common STATIC EXCLUDE_FROM_ALL use_kernels.c mutate_text.c)
target_link_libraries(fuzz_common PUBLIC kernfit_core)

foreach(name binary log manifest passes plan ptx)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_common)
  if(KERNFIT_FUZZ)
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    if(NOT name STREQUAL binary)
      target_link_options(fuzz_${name} PRIVATE LINKER:--undefined=LLVMFuzzerCustomMutator)
    endif()
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    add_dependencies(unit-tests fuzz_${name})
    file(GLOB cases CONFIGURE_DEPENDS cases/${name}/*)
    add_test(NAME replay_${name} COMMAND fuzz_${name} ${cases})
  endif()
endforeach()
