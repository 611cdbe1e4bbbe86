# The very sources that the firmware is built from.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sw/driver/*.c)
add_library(gpuvp_native_driver STATIC ${sources})
target_include_directories(gpuvp_native_driver PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(gpuvp_native_driver PRIVATE ${GPUVP_WARNINGS})

gpuvp_test(driver LABEL unit SOURCES native_host.cpp mock_gpu.cpp driver_test.cpp LIBRARIES gpuvp_native_driver)
