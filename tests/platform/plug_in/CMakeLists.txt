gpuvp_test(protocol LABEL unit LIBRARIES gpuvp::platform ${GPUVP_FDT_LIBRARY}
           SOURCES device_tree_test.cpp gpu_protocol_test.cpp mistakes_test.cpp monitor_test.cpp
                   nvme_protocol_test.cpp)
gpuvp_test(co_design LABEL system SOURCES bare_metal_test.cpp install_test.cpp DEPENDS gpuvp)
