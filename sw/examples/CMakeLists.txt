# Each C file of bare_metal/ is an image for `gpuvp run --firmware`. They use no floating point, which is off at reset.
set(machine -march=rv64imac_zicsr -mabi=lp64)
file(GLOB sources CONFIGURE_DEPENDS bare_metal/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  riscv_executable(gpuvp_example_${name}
    OUTPUT ${GPUVP_LIB_DIR}/examples/${name}.elf
    SOURCES ${source}
    FLAGS ${machine} ${GPUVP_WARNINGS} -std=gnu17 -g -mcmodel=medany -ffreestanding -fno-pie -fno-stack-protector
    LINK ${machine} -nostdlib -no-pie -Wl,-Ttext-segment=0x80000000,--no-relax,--no-warn-rwx-segments,--build-id=none)
endforeach()
