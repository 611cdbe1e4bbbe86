if(NOT GPUVP_SOFTWARE)
  return()
endif()

gpuvp_cuda_program(sweep_guest OUTPUT guest.elf SOURCES programs/guest.cu)
add_library(loopback_host_name MODULE loopback_host_name.c)
target_compile_options(loopback_host_name PRIVATE ${GPUVP_WARNINGS})
gpuvp_test(sweep LABEL system SOURCES private_slurm.cpp slurm_test.cpp study_test.cpp sweep_fixture.cpp sweep_test.cpp
           DEPENDS gpuvp sweep_guest loopback_host_name)
