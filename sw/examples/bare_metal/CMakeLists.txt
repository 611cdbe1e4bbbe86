riscv_executable(bare_metal_launch
  OUTPUT ${GPUVP_LIB_DIR}/examples/launch.elf
  SOURCES launch.c
  FLAGS ${GPUVP_WARNINGS} -std=gnu17 -g -mcmodel=medany -ffreestanding -fno-pie -fno-stack-protector
  LINK -nostdlib -no-pie -Wl,-Ttext-segment=0x80000000,--no-relax,--no-warn-rwx-segments,--build-id=none)
