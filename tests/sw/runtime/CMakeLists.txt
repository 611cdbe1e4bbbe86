if(GPUVP_SOFTWARE)
  gpuvp_cuda_program(runtime_calls SOURCES calls.cu OUTPUT calls)
  gpuvp_cuda_program(runtime_faults SOURCES faults.cu OUTPUT faults)
  gpuvp_cuda_program(runtime_costs SOURCES costs.cu OUTPUT costs)
  gpuvp_cuda_program(runtime_streams SOURCES streams.cu OUTPUT streams)
  gpuvp_cuda_program(runtime_managed SOURCES managed.cu managed_other.cu OUTPUT managed)
  gpuvp_cuda_program(runtime_textures SOURCES textures.cu OUTPUT textures)
  gpuvp_cuda_program(runtime_wavefronts SOURCES wavefronts.hip OUTPUT wavefronts FLAGS --default-stream per-thread)
  gpuvp_test(runtime LABEL system SOURCES managed_test.cpp runtime_test.cpp
             DEPENDS gpuvp runtime_calls runtime_faults runtime_costs runtime_managed runtime_streams runtime_textures
                     runtime_wavefronts)
endif()
