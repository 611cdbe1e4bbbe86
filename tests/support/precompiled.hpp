// The headers that every test is compiled with, parsed once.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <random>
#include <systemc>
#include <tlm>
