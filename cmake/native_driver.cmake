# gpuvp::driver: the very sources that the firmware is built from, compiled for this computer.

block()
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sw/driver/*.c)
  add_library(gpuvp_native_driver STATIC ${sources})
  add_library(gpuvp::driver ALIAS gpuvp_native_driver)
  target_include_directories(gpuvp_native_driver PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(gpuvp_native_driver PRIVATE ${GPUVP_WARNINGS})

  # As the installed package names them.
  set(gpuvp_DRIVER_SOURCES ${sources} CACHE INTERNAL "")
  set(gpuvp_INCLUDE_DIR ${PROJECT_SOURCE_DIR} CACHE INTERNAL "")
endblock()
