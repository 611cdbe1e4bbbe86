#include "platform/config/json_reader.hpp"

#include <iconv.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "platform/common/error.hpp"
#include "platform/config/text.hpp"

namespace gpuvp {
namespace {

constexpr size_t MAX_JSON_FILE_BYTES = size_t{1} << 20;

// Windows tools put a byte-order mark first, and some write UTF-16.
std::string to_plain_utf8(std::string bytes, const std::string &path) {
  if (bytes.rfind("\xef\xbb\xbf", 0) == 0) return bytes.substr(3);
  if (bytes.rfind("\xff\xfe", 0) != 0 && bytes.rfind("\xfe\xff", 0) != 0) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  size_t from_left = bytes.size(), to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) throw Error(path + ": it starts as UTF-16 but is not; save it as UTF-8");
  text.resize(text.size() - to_left);
  return text;
}

// Listens to Boost's parser rather than taking its document, which forgets lines and repeated keys.
class JsonListener {
 public:
  using Text = boost::json::string_view;
  using Code = boost::json::error_code;
  using Kind = JsonValue::Kind;

  static constexpr size_t max_array_size = SIZE_MAX, max_object_size = SIZE_MAX, max_string_size = SIZE_MAX;
  static constexpr size_t max_key_size = 256;

  explicit JsonListener(std::string file_name) : file_name_(std::move(file_name)) {}

  void start_line(size_t line) { line_ = line; }
  std::string place() const { return file_name_ + ':' + std::to_string(line_); }
  JsonValue take_document() { return std::move(open_.front().items.front()); }

  bool on_object_begin(Code &) { return open(Kind::object); }
  bool on_array_begin(Code &) { return open(Kind::list); }
  bool on_object_end(size_t, Code &) { return close(); }
  bool on_array_end(size_t, Code &) { return close(); }
  bool on_key(Text last, size_t, Code &) {
    key_ = finish_token(last);
    return true;
  }
  bool on_string(Text last, size_t, Code &) { return add(Kind::scalar, finish_token(last)); }
  bool on_int64(int64_t, Text last, Code &) { return add(Kind::scalar, finish_token(last)); }
  bool on_uint64(uint64_t, Text last, Code &) { return add(Kind::scalar, finish_token(last)); }
  bool on_double(double, Text last, Code &) { return add(Kind::scalar, finish_token(last)); }
  bool on_bool(bool value, Code &) { return add(Kind::scalar, value ? "true" : "false"); }
  bool on_null(Code &) { return add(Kind::null, ""); }

  bool on_key_part(Text part, size_t, Code &) { return extend_token(part); }
  bool on_string_part(Text part, size_t, Code &) { return extend_token(part); }
  bool on_number_part(Text part, Code &) { return extend_token(part); }

  static bool on_document_begin(Code &) { return true; }
  static bool on_document_end(Code &) { return true; }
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

  bool open(Kind kind, std::string text = "") {
    open_.push_back({kind, std::exchange(key_, ""), std::move(text), place(), {}});
    return true;
  }

  bool close() {
    open_[open_.size() - 2].items.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  bool add(Kind kind, std::string text) { return open(kind, std::move(text)) && close(); }

  std::string file_name_;
  size_t line_ = 1;
  std::string key_, token_;
  std::vector<JsonValue> open_{1};  // outermost first, after one that will hold the document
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

std::string JsonValue::describe() const {
  switch (kind) {
  case Kind::null: return "null";
  case Kind::list: return "a list";
  case Kind::object: return "an object";
  default: return "'" + text + "'";
  }
}

std::string read_json_file(const std::string &path, const std::string &kind) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes(MAX_JSON_FILE_BYTES + 1, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get()))
    throw Error("cannot read the " + kind + ' ' + path + ": " + std::strerror(errno));
  if (bytes.size() > MAX_JSON_FILE_BYTES) throw Error(path + ": a " + kind + "'s file may hold at most 1MiB");
  return to_plain_utf8(std::move(bytes), path);
}

JsonValue parse_json(const std::string &json, const std::string &file_name) {
  if (trim(json).empty()) throw Error(file_name + ":1: the file is empty");
  boost::json::parse_options options;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;
  boost::json::basic_parser<JsonListener> parser(options, file_name);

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
  return parser.handler().take_document();
}

}  // namespace gpuvp
