#include "platform/config/settings_reader.hpp"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <cstdint>
#include <map>
#include <utility>

#include "platform/common/error.hpp"
#include "platform/config/text.hpp"

namespace gpuvp {
namespace {

// Listens to Boost's parser rather than taking its document, which forgets lines and repeated keys.
class SettingsListener {
 public:
  using Text = boost::json::string_view;
  using Code = boost::json::error_code;

  static constexpr size_t max_array_size = SIZE_MAX, max_object_size = SIZE_MAX, max_string_size = SIZE_MAX;
  static constexpr size_t max_key_size = 256;

  explicit SettingsListener(std::string file_name) : file_name_(std::move(file_name)) {}

  void start_line(size_t line) { line_ = line; }
  std::string place() const { return file_name_ + ':' + std::to_string(line_); }
  std::vector<Setting> take_settings() { return std::move(settings_); }

  bool on_object_begin(Code &) {
    prefixes_.push_back(prefixes_.empty() ? "" : key_ + '.');
    return true;
  }
  bool on_object_end(size_t, Code &) {
    prefixes_.pop_back();
    return true;
  }
  bool on_key(Text last, size_t, Code &) {
    key_ = prefixes_.back() + finish_token(last);
    return true;
  }
  bool on_string(Text last, size_t, Code &) { return add(finish_token(last)); }
  bool on_int64(int64_t, Text last, Code &) { return add(finish_token(last)); }
  bool on_uint64(uint64_t, Text last, Code &) { return add(finish_token(last)); }
  bool on_double(double, Text last, Code &) { return add(finish_token(last)); }
  bool on_bool(bool value, Code &) { return add(value ? "true" : "false"); }
  bool on_null(Code &) { refuse("null"); }
  bool on_array_begin(Code &) { refuse("a list"); }

  bool on_key_part(Text part, size_t, Code &) { return extend_token(part); }
  bool on_string_part(Text part, size_t, Code &) { return extend_token(part); }
  bool on_number_part(Text part, Code &) { return extend_token(part); }

  static bool on_document_begin(Code &) { return true; }
  static bool on_document_end(Code &) { return true; }
  static bool on_array_end(size_t, Code &) { return true; }
  static bool on_comment_part(Text, Code &) { return true; }
  static bool on_comment(Text, Code &) { return true; }

 private:
  bool extend_token(Text part) {
    token_.append(part.data(), part.size());
    return true;
  }

  std::string finish_token(Text last) {
    extend_token(last);
    return std::exchange(token_, "");
  }

  [[noreturn]] void refuse(const std::string &what) const {
    if (prefixes_.empty()) throw Error(place() + R"(: expected an object, such as {"gpu": {"sms": 4}})");
    throw Error(place() + ": " + key_ + " takes one value, not " + what);
  }

  bool add(const std::string &value) {
    if (prefixes_.empty()) refuse(value);
    const auto [first, is_new] = first_lines_.emplace(trim(key_), line_);
    if (!is_new) throw Error(place() + ": " + key_ + " is given twice, first on line " + std::to_string(first->second));
    settings_.push_back({first->first, value, place()});
    return true;
  }

  std::string file_name_;
  size_t line_ = 1;
  std::vector<std::string> prefixes_;  // one for each open object
  std::string key_, token_;
  std::map<std::string, size_t> first_lines_;
  std::vector<Setting> settings_;
};

std::string describe_json_error(const boost::json::error_code &code, const std::string &rest_of_line) {
  constexpr size_t QUOTED_BYTES = 24;
  if (code == boost::json::error::incomplete) return "the JSON ends too early; is a } missing?";
  const std::string rest = trim(rest_of_line.substr(0, QUOTED_BYTES));
  std::string problem =
      "bad JSON (" + code.message() + ") " + (rest.empty() ? "at the line's end" : "at '" + rest + "'");
  if (code == boost::json::error::syntax) problem += "; is a comma or a double quote missing?";
  return problem;
}

}  // namespace

std::vector<Setting> read_settings(const std::string &json, const std::string &file_name) {
  if (trim(json).empty()) throw Error(file_name + ":1: the file is empty");
  boost::json::parse_options options;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;
  boost::json::basic_parser<SettingsListener> parser(options, file_name);

  // Fed line by line, so that the listener knows where it is.
  const std::string text = json.substr(0, json.find_last_not_of(" \t\r\n") + 1) + '\n';
  size_t line = 1;
  for (size_t start = 0; start < text.size(); line++) {
    const size_t end = text.find('\n', start) + 1;
    parser.handler().start_line(line);
    boost::json::error_code code;
    const size_t taken = parser.write_some(end < text.size(), &text[start], end - start, code);
    // Boost 1.81 returns a wild count when a line ends inside a comment between a key and its value.
    const size_t stop = start + std::min(taken, end - start);
    if (!code && stop < end) code = boost::json::error::extra_data;
    if (code) throw Error(parser.handler().place() + ": " + describe_json_error(code, text.substr(stop, end - stop)));
    start = end;
  }
  return parser.handler().take_settings();
}

}  // namespace gpuvp
