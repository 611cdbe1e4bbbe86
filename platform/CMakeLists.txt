file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
include(${PROJECT_SOURCE_DIR}/cmake/machines.cmake)

add_library(gpuvp_platform STATIC ${sources})
add_library(gpuvp::platform ALIAS gpuvp_platform)
target_include_directories(gpuvp_platform PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(gpuvp_platform PRIVATE ${GPUVP_WARNINGS})
target_compile_features(gpuvp_platform INTERFACE cxx_std_17)
target_link_libraries(gpuvp_platform PUBLIC gpuvp_models gpuvp::systemc
  PRIVATE $<BUILD_INTERFACE:Boost::json> $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/libgpuvp_boost_json.a>)
compile_as_one_file(gpuvp_platform)

# These need no SystemC, and seldom change.
list(FILTER sources INCLUDE REGEX "/platform/config/[^/]*$")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP config)
