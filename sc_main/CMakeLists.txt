file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_executable(gpuvp ${sources})
set_target_properties(gpuvp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUVP_BIN_DIR})
compile_as_one_file(gpuvp)
target_compile_definitions(gpuvp PRIVATE GPUVP_VERSION="${PROJECT_VERSION}")
target_compile_options(gpuvp PRIVATE ${GPUVP_WARNINGS})
target_link_libraries(gpuvp PRIVATE gpuvp::platform Boost::program_options gpuvp_compiler)

# The command is of no use without the firmware, the runtime and the rest of what it finds in lib/gpuvp.
get_property(parts DIRECTORY ${PROJECT_SOURCE_DIR}/sw PROPERTY SUBDIRECTORIES)
foreach(part IN LISTS parts)
  get_property(targets DIRECTORY ${part} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    add_dependencies(gpuvp ${target})
  endforeach()
endforeach()
