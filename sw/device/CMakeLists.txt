# The library that kernels link. Lanes reconverge at the lowest PC, so blocks have to stay in the source's order.
riscv_library(gpuvp_device
  OUTPUT ${GPUVP_LIB_DIR}/libgpuvp_device.a
  SOURCES free.c malloc.c print.c support.c
  FLAGS -std=gnu17 ${GPUVP_WARNINGS} -march=rv64gc_zba_zbb -mcmodel=medany -fno-pie -fno-stack-protector
        -fno-reorder-blocks -fno-jump-tables -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables
        -fno-builtin -fno-tree-loop-distribute-patterns)

# Their mathematics, as bitcode that the device linker optimises with each program.
find_program(GPUVP_CLANG clang-19 REQUIRED)
find_program(GPUVP_LLVM_LINK llvm-link-19 REQUIRED)
set(parts "")
foreach(name single double extras)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/math/${name}.c)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${GPUVP_CLANG} --target=riscv64-linux-gnu -march=rv64gc_zba_zbb -mcmodel=medany -msmall-data-limit=0
            -fno-pie -fno-math-errno -fno-asynchronous-unwind-tables -O3 -Xclang -disable-llvm-passes -emit-llvm
            ${GPUVP_WARNINGS} -I${PROJECT_SOURCE_DIR} -c ${source} -o ${name}.bc
    DEPENDS ${source} math/library.h ${PROJECT_SOURCE_DIR}/models/registers/kernel_abi.h
    VERBATIM)
  list(APPEND parts ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
endforeach()
set(math ${GPUVP_LIB_DIR}/device_math.bc)
add_custom_command(OUTPUT ${math} COMMAND ${GPUVP_LLVM_LINK} ${parts} -o ${math} DEPENDS ${parts} VERBATIM)
add_custom_target(gpuvp_device_math DEPENDS ${math})
add_dependencies(gpuvp_device gpuvp_device_math)
