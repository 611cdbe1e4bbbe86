file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
file(GLOB driver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sw/driver/*.c)

# Built without floating point, so that a trap need not save those registers. Debian's libgcc is built with it, but
# its integer routines are the same either way.
set(machine -march=rv64imac_zicsr_zifencei -mabi=lp64)
riscv_executable(gpuvp_firmware
  OUTPUT ${GPUVP_LIB_DIR}/firmware.elf
  SOURCES ${sources} ${driver_sources}
  FLAGS ${machine} ${GPUVP_WARNINGS} -std=gnu17 -g -mcmodel=medany -ffreestanding -fno-pie -fno-stack-protector
        -fno-asynchronous-unwind-tables
  LINK ${machine} -nostdlib -no-pie -T ${CMAKE_CURRENT_SOURCE_DIR}/firmware.ld -Wl,--build-id=none,--no-warn-mismatch -lgcc
  DEPENDS firmware.ld)
