#include "platform/command_processor/kernel_name.hpp"

#include <boost/core/demangle.hpp>
#include <boost/locale/utf.hpp>

namespace gpuvp {

std::string readable_kernel_name(const char *name, size_t most_bytes) {
  std::string text = name;
  // Without the prefix, a kernel called "f" would be demangled as the type float.
  if (text.rfind("_Z", 0) == 0) text = boost::core::demangle(name);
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
