file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

add_executable(gpuvp ${sources})
add_executable(gpuvp::command ALIAS gpuvp)
set_target_properties(gpuvp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUVP_BIN_DIR})
compile_as_one_file(gpuvp)
# A subcommand with a folder of its own needs no SystemC, and is a translation unit of its own.
foreach(source IN LISTS sources)
  if(source MATCHES "/sc_main/([a-z_]+)/[a-z_]+\\.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endif()
endforeach()
target_compile_definitions(gpuvp PRIVATE GPUVP_VERSION="${PROJECT_VERSION}")
target_compile_options(gpuvp PRIVATE ${GPUVP_WARNINGS})
target_link_libraries(gpuvp PRIVATE gpuvp::platform Boost::json Boost::program_options gpuvp_compiler)

include(${PROJECT_SOURCE_DIR}/cmake/report_page.cmake)

# The command is of no use without the firmware, the runtime and the rest of what it finds in lib/gpuvp.
get_property(parts DIRECTORY ${PROJECT_SOURCE_DIR}/sw PROPERTY SUBDIRECTORIES)
foreach(part IN LISTS parts)
  get_property(targets DIRECTORY ${part} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    add_dependencies(gpuvp ${target})
  endforeach()
endforeach()

# So that a build of the command leaves all that `cmake --install` needs.
add_dependencies(gpuvp gpuvp_native_driver)
