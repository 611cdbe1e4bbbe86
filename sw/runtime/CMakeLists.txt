file(GLOB sources CONFIGURE_DEPENDS *.c)

riscv_library(gpuvp_runtime
  OUTPUT ${GPUVP_LIB_DIR}/libgpuvp_runtime.a
  SOURCES ${sources} ../device/print_records.c
  FLAGS -std=gnu17 -fno-pie ${GPUVP_WARNINGS})
