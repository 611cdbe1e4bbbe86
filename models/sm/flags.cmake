# The lane loops are built for each level of vector instructions, and one is picked at run time.
# SMs accrue no floating-point flags, so a lane may compute what it then discards.
set(lane_flags -fno-trapping-math)
if(NOT GPUVP_SANITIZE)
  list(APPEND lane_flags -O3)
endif()
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd -mprefer-vector-width=512)

set_property(SOURCE sm/lanes_portable.c PROPERTY COMPILE_OPTIONS ${lane_flags})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE sm/lanes_avx2.c PROPERTY COMPILE_OPTIONS ${lane_flags} ${avx2_flags})
  set_property(SOURCE sm/lanes_avx512.c PROPERTY COMPILE_OPTIONS ${lane_flags} ${avx512_flags})
endif()
