#include "sc_main/shell_words.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "platform/common/error.hpp"

namespace gpuvp {
namespace {

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

}  // namespace

std::vector<std::string> split_words(const std::string &text) {
  if (is_one_of('\0', text)) throw Error("it holds a NUL");
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); at++) {
    const char letter = text[at];
    if (!quote && is_one_of(letter, " \t\r\n")) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (letter == quote) {
      quote = 0;
    } else if (!quote && is_one_of(letter, "'\"")) {
      quote = letter;
    } else if (letter == '\\' && (!quote || (quote == '"' && is_one_of(text[at + 1], "\"\\$`")))) {
      if (++at == text.size()) throw Error("it ends with a backslash");
      words.back() += text[at];
    } else {
      words.back() += letter;
    }
  }
  if (quote) throw Error(std::string("a ") + quote + " is not closed");
  return words;
}

std::string quote_word(const std::string &word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) || is_one_of(letter, "_-+=.,/:@%");
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

std::string join_words(const std::vector<std::string> &words) {
  std::string text;
  for (const std::string &word : words) text += (text.empty() ? "" : " ") + quote_word(word);
  return text;
}

}  // namespace gpuvp
