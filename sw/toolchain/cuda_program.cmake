# gpuvp_cuda_program(<target> OUTPUT <file> SOURCES ... [FLAGS ...] [DEPENDS ...])
# Builds a program for the simulated machine with gpuvp's compiler. With the flag --kernel-image, it builds
# the kernel image alone.
function(gpuvp_cuda_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "SOURCES;FLAGS;DEPENDS")
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET arg_OUTPUT PARENT_PATH output_folder)
  set(object_folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.dir)
  file(MAKE_DIRECTORY ${output_folder} ${object_folder})
  set(compile_flags ${arg_FLAGS})
  list(REMOVE_ITEM compile_flags --kernel-image)

  # Objects do not depend on the runtime or the device linker, so a change there only links again.
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    set(object ${object_folder}/${name}.o)
    add_custom_command(
      OUTPUT ${object}
      COMMAND gpuvp::cc ${compile_flags} -MMD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} gpuvp::cc
      DEPFILE ${object}.d
      COMMENT "Building CUDA object ${name}"
      VERBATIM)
    list(APPEND objects ${object})
  endforeach()

  # An installed gpuvp has its parts ready.
  set(link_parts "")
  if(TARGET gpuvp_toolchain)
    set(parts $<TARGET_FILE_DIR:gpuvp_device_link>)
    set(link_parts gpuvp_device_link ${parts}/libgpuvp_device.a ${parts}/device_math.bc
                   ${parts}/libgpuvp_runtime.a)
  endif()
  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND gpuvp::cc ${objects} ${arg_FLAGS} -o ${arg_OUTPUT}
    DEPENDS ${objects} gpuvp::cc ${link_parts} ${arg_DEPENDS}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${arg_OUTPUT})
  if(TARGET gpuvp_toolchain)
    add_dependencies(${target} gpuvp_toolchain)
  endif()
endfunction()
