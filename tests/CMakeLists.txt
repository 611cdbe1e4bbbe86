find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(gpuvp_test_main STATIC ${support})
target_link_libraries(gpuvp_test_main PUBLIC GTest::gtest gpuvp::systemc Boost::json)
target_include_directories(gpuvp_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(gpuvp_test_main PUBLIC GPUVP_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  GPUVP_BUILD_DIR="${PROJECT_BINARY_DIR}")
# Tests spend their time in the libraries, so optimising them would only slow the build.
target_compile_options(gpuvp_test_main PUBLIC -O0)
target_precompile_headers(gpuvp_test_main PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/precompiled.hpp>")
compile_as_one_file(gpuvp_test_main)

# gpuvp_test(<name> LABEL unit|system SOURCES ... [LIBRARIES ...] [DEPENDS ...]) builds <name>_test.
# CTest runs each test in a process of its own, since SystemC elaborates only once.
# Unit tests need no RISC-V toolchain, and also run under the sanitizers.
function(gpuvp_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LABEL "SOURCES;LIBRARIES;DEPENDS")
  if(arg_LABEL STREQUAL system AND NOT GPUVP_SOFTWARE)
    return()
  endif()
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE gpuvp_test_main gpuvp_models ${arg_LIBRARIES})
  target_precompile_headers(${name}_test REUSE_FROM gpuvp_test_main)
  compile_as_one_file(${name}_test)
  if(arg_DEPENDS)
    add_dependencies(${name}_test ${arg_DEPENDS})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${arg_LABEL} TIMEOUT 300)
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE} ${CMAKE_CURRENT_SOURCE_DIR}/bench/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
