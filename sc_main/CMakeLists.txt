file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_executable(gpuvp ${sources})
set_target_properties(gpuvp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUVP_BIN_DIR} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(gpuvp PRIVATE GPUVP_VERSION="${PROJECT_VERSION}")
target_compile_options(gpuvp PRIVATE ${GPUVP_WARNINGS})
target_link_libraries(gpuvp PRIVATE gpuvp::platform Boost::program_options gpuvp_compiler)
