if(NOT GPUVP_SOFTWARE)
  return()
endif()

gpuvp_cuda_program(command_guest OUTPUT guest.elf SOURCES programs/guest.cu)
gpuvp_test(command LABEL system SOURCES command_test.cpp dev_test.cpp DEPENDS gpuvp command_guest)
