gpuvp_test(config LABEL unit SOURCES configuration_test.cpp LIBRARIES gpuvp::platform)
