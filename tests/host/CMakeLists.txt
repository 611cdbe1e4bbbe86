gpuvp_test(host LABEL unit LIBRARIES gpuvp_platform
           SOURCES machine.cpp random_program.cpp isa_test.cpp hart_test.cpp timing_test.cpp devices_test.cpp
                   board_test.cpp)
gpuvp_test(host_against_qemu LABEL system SOURCES machine.cpp random_program.cpp qemu_test.cpp)
