# The library that kernels link. Lanes reconverge at the lowest PC, so blocks have to stay in the source's order.
riscv_library(gpuvp_device
  OUTPUT ${GPUVP_LIB_DIR}/libgpuvp_device.a
  SOURCES print.c support.c
  FLAGS -std=gnu17 ${GPUVP_WARNINGS} -march=rv64gc_zba_zbb -mcmodel=medany -fno-pie -fno-stack-protector
        -fno-reorder-blocks -fno-jump-tables -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables)
