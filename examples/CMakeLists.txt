# gpuvp in platforms of your own. To build them against an installed gpuvp:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(gpuvp_examples LANGUAGES CXX)

if(NOT TARGET gpuvp::platform)
  find_package(gpuvp REQUIRED)
endif()

gpuvp_cuda_program(example_kernels SOURCES kernels.cu OUTPUT kernels.image FLAGS --kernel-image)

foreach(example own_platform own_dram)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE gpuvp::platform gpuvp::driver)
  target_compile_definitions(${example} PRIVATE KERNEL_IMAGE="${CMAKE_CURRENT_BINARY_DIR}/kernels.image")
  add_dependencies(${example} example_kernels)
endforeach()
