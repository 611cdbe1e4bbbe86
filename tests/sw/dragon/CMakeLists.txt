if(GPUVP_SOFTWARE)
  gpuvp_cuda_program(dragon_checks SOURCES checks.cu OUTPUT checks)
  foreach(workload pathfinder heat network)
    gpuvp_cuda_program(dragon_${workload} SOURCES ${PROJECT_SOURCE_DIR}/sw/workloads/dragon/${workload}.cu
                       OUTPUT ${workload})
  endforeach()
  gpuvp_test(dragon LABEL system SOURCES dragon_test.cpp
             DEPENDS gpuvp dragon_checks dragon_pathfinder dragon_heat dragon_network)
endif()
