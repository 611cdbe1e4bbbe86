# Builds code for the simulated machine from within the native build.
include_guard(GLOBAL)

find_program(GPUVP_RISCV_GCC riscv64-linux-gnu-gcc REQUIRED)
find_program(GPUVP_RISCV_AR riscv64-linux-gnu-ar REQUIRED)

# riscv_objects(<variable> NAME <folder for the objects> SOURCES ... FLAGS ...)
function(riscv_objects variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME "SOURCES;FLAGS")
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.dir/${relative}.o)
    cmake_path(GET object PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${GPUVP_RISCV_GCC} -O2 -I${PROJECT_SOURCE_DIR} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= ${arg_FLAGS}
              -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building RISC-V object ${relative}"
      VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(${variable} ${objects} PARENT_SCOPE)
endfunction()

# riscv_executable(<target> OUTPUT <file> SOURCES ... [FLAGS ...] [LINK ...] [DEPENDS ...])
function(riscv_executable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "SOURCES;FLAGS;LINK;DEPENDS")
  riscv_objects(objects NAME ${target} SOURCES ${arg_SOURCES} FLAGS ${arg_FLAGS})
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND ${GPUVP_RISCV_GCC} -static ${objects} ${arg_LINK} -o ${arg_OUTPUT}
    DEPENDS ${objects} ${arg_DEPENDS}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${arg_OUTPUT})
endfunction()

# riscv_library(<target> OUTPUT <file> SOURCES ... [FLAGS ...])
function(riscv_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "SOURCES;FLAGS")
  riscv_objects(objects NAME ${target} SOURCES ${arg_SOURCES} FLAGS ${arg_FLAGS})
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${arg_OUTPUT}
    COMMAND ${GPUVP_RISCV_AR} rcsD ${arg_OUTPUT} ${objects}
    DEPENDS ${objects}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${arg_OUTPUT})
endfunction()
