file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_custom_command(
  OUTPUT catalog.c
  COMMAND ${CMAKE_COMMAND} -DMODELS=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=catalog.c
          -P ${PROJECT_SOURCE_DIR}/cmake/catalog.cmake
  DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/cmake/catalog.cmake
  VERBATIM)

add_library(gpuvp_models STATIC ${sources} catalog.c)
target_include_directories(gpuvp_models PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(gpuvp_models PRIVATE _GNU_SOURCE)
# A guest's multiply and add must round twice unless the guest fused them.
target_compile_options(gpuvp_models PRIVATE ${GPUVP_WARNINGS} -ffp-contract=off -fno-math-errno)
target_link_libraries(gpuvp_models PUBLIC m PRIVATE $<BUILD_INTERFACE:${GPUVP_FDT_LIBRARY}> $<INSTALL_INTERFACE:fdt>)

# A block whose files need their own compiler flags says so beside them.
file(GLOB block_flags CONFIGURE_DEPENDS */flags.cmake)
foreach(flags IN LISTS block_flags)
  include(${flags})
endforeach()
