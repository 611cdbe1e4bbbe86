#include "platform/command_processor/kernel_name.hpp"

#include <boost/core/demangle.hpp>
#include <boost/locale/utf.hpp>
#include <map>
#include <string_view>

namespace gpuvp {
namespace {

// A mangled name repeats its earlier parts by references, such as S1_ and T_, so a short one can stand for gigabytes.
// This bounds the length as if each reference repeated everything before it.
bool is_cheap_to_demangle(std::string_view name) {
  constexpr size_t MOST_BYTES = 64 << 20;
  std::map<std::string_view, size_t> uses;
  for (size_t first = 0; first < name.size(); first++) {
    if (name[first] != 'S' && name[first] != 'T') continue;
    const size_t end = name.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", first);
    if (end != std::string_view::npos && name[end] == '_') uses[name.substr(first, end - first)]++;
  }
  size_t bytes = name.size();
  for (const auto &[reference, count] : uses) {
    bytes *= 1 + count;
    if (bytes > MOST_BYTES) return false;
  }
  return true;
}

}  // namespace

std::string readable_kernel_name(const char *name, size_t most_bytes) {
  std::string text = name;
  // Without the prefix, a kernel called "f" would be demangled as the type float.
  if (text.rfind("_Z", 0) == 0 && is_cheap_to_demangle(text)) text = boost::core::demangle(name);
  if (text.size() > most_bytes) text.resize(most_bytes);

  namespace utf = boost::locale::utf;
  for (auto at = text.begin(); at != text.end();) {
    auto next = at;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete || point < ' ' || (point >= 0x7f && point < 0xa0)) {
      *at++ = '?';
    } else {
      at = next;
    }
  }
  return text;
}

}  // namespace gpuvp
