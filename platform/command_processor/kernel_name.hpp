// The name that a guest gave a kernel, made fit for a terminal and a stats file.
#pragma once

#include <string>

namespace gpuvp {

// Demangled unless it is too intricate, cut to a length, and with '?' for each control character and each byte that is
// not UTF-8.
std::string readable_kernel_name(const char *name, size_t most_bytes);

}  // namespace gpuvp
