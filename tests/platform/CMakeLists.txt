# Related modules share a program, which is quicker to build than one for each.
gpuvp_test(board LABEL unit LIBRARIES gpuvp::platform
           SOURCES ../models/hart/machine.cpp ../models/hart/random_program.cpp board/board_test.cpp
                   board/devices_test.cpp config/configuration_test.cpp)
gpuvp_test(gpu LABEL unit LIBRARIES gpuvp::platform gpuvp_native_driver
           SOURCES ../sw/driver/managed_test.cpp ../sw/driver/native_host.cpp
                   gpu/faults_test.cpp gpu/gpu_test.cpp gpu/plug_in_test.cpp gpu/random_guest_test.cpp
                   memory_system/memory_system_test.cpp)
