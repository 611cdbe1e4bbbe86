if(NOT GPUVP_SOFTWARE)
  return()
endif()

file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sw/microbenchmarks/*.cu)
set(targets "")
foreach(source IN LISTS programs ITEMS accesses.cu)
  cmake_path(GET source STEM name)
  gpuvp_cuda_program(accuracy_${name} OUTPUT ${name}.elf SOURCES ${source})
  list(APPEND targets accuracy_${name})
endforeach()

gpuvp_test(accuracy LABEL system SOURCES accuracy_test.cpp DEPENDS gpuvp ${targets})
