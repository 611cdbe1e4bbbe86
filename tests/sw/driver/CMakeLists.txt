gpuvp_test(driver LABEL unit SOURCES native_host.cpp mock_gpu.cpp driver_test.cpp mosaic_test.cpp streams_test.cpp
           LIBRARIES gpuvp_native_driver)

if(GPUVP_SOFTWARE)
  gpuvp_cuda_program(native_platform_kernels SOURCES kernels.cu OUTPUT kernels.image FLAGS --kernel-image)
  gpuvp_test(native_platform LABEL system SOURCES native_host.cpp native_platform_test.cpp
             LIBRARIES gpuvp_native_driver gpuvp_platform DEPENDS native_platform_kernels)
endif()
