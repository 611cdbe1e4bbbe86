# The front end's C models share one program, which is quicker to build than five.
gpuvp_test(hub LABEL unit SOURCES command_processor_test.cpp copy_engine_test.cpp dispatcher_test.cpp
                                  host_access_test.cpp link_test.cpp)
