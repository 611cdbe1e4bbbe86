// Words to and from one line of text, with a POSIX shell's quoting. Nothing is expanded.
#pragma once

#include <string>
#include <vector>

namespace gpuvp {

// Throws Error with the cause alone.
std::vector<std::string> split_words(const std::string &text);

// So that a shell, or split_words, gives the same words back.
std::string quote_word(const std::string &word);
std::string join_words(const std::vector<std::string> &words);

}  // namespace gpuvp
