gpuvp_test(semihosting LABEL unit SOURCES semihosting_test.cpp)
