gpuvp_test(gpu LABEL unit SOURCES gpu_test.cpp plug_in_test.cpp LIBRARIES gpuvp::platform)
gpuvp_test(bare_metal LABEL system SOURCES bare_metal_test.cpp DEPENDS gpuvp bare_metal_launch)
