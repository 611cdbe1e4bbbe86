gpuvp_test(memory_system LABEL unit LIBRARIES gpuvp::platform
           SOURCES cache_test.cpp tlb_test.cpp ring_test.cpp l2_test.cpp dram_test.cpp gmmu_test.cpp
                   memory_system_test.cpp)
