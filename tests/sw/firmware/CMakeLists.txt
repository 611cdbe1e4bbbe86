if(NOT GPUVP_SOFTWARE)
  return()
endif()

file(GLOB check_sources CONFIGURE_DEPENDS programs/*.c)
riscv_executable(firmware_checks OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/checks SOURCES ${check_sources}
                 FLAGS ${GPUVP_WARNINGS} LINK -lm)
riscv_executable(firmware_library OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/library SOURCES programs/library.cpp
                 FLAGS ${GPUVP_WARNINGS} LINK -lstdc++ -lm)

gpuvp_test(firmware LABEL system SOURCES firmware_test.cpp LIBRARIES gpuvp::platform
           DEPENDS gpuvp firmware_checks firmware_library)
