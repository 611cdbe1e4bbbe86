gpuvp_test(trace LABEL unit SOURCES vcd_test.cpp)
