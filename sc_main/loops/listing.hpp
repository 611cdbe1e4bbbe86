// The candidates as people read them.
#pragma once

#include <string>

#include "sc_main/loops/candidates.hpp"

namespace gpuvp {

// Drops the loops that are too rare to matter, and finds the others' functions and lines in the ELF file.
void prepare_listing(LoopChoice &choice, const std::string &elf_path);

std::string loop_table(const LoopChoice &choice);
std::string loop_graphviz(const LoopChoice &choice);

}  // namespace gpuvp
