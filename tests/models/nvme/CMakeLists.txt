add_library(libnvme_facts OBJECT libnvme_facts.c)
target_include_directories(libnvme_facts PRIVATE ${PROJECT_SOURCE_DIR})

# The page cache is tested on the same drive.
gpuvp_test(nvme LABEL unit SOURCES nvme_test.cpp ../../sw/driver/page_cache_test.cpp
           LIBRARIES libnvme_facts gpuvp_native_driver)
