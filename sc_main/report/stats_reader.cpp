#include "sc_main/report/stats_reader.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "platform/common/error.hpp"

namespace gpuvp {
namespace {

constexpr int64_t STATS_FORMAT = 1;

// Builds the document as Boost's own parser would, except that each entry of the long lists is built apart.
class StatsListener {
 public:
  using Text = boost::json::string_view;
  using Code = boost::json::error_code;

  static constexpr size_t max_array_size = boost::json::array::max_size();
  static constexpr size_t max_object_size = boost::json::object::max_size();
  static constexpr size_t max_string_size = boost::json::string::max_size(), max_key_size = max_string_size;

  explicit StatsListener(const StatsEntryHandler &handle_entry) : handle_entry_(handle_entry) {}

  boost::json::value take_document() { return document_.release(); }
  // The first bad entry. It matters only once the file's format is known, which may be at its end.
  const std::string &problem() const { return problem_; }

  bool on_document_begin(Code &) {
    document_.reset();
    return true;
  }
  bool on_object_begin(Code &) {
    depth_++;
    return true;
  }
  bool on_array_begin(Code &) {
    if (++depth_ == LIST_DEPTH && (member_ == "kernels" || member_ == "copies")) {
      in_list_ = true;
      entries_ = 0;
      entry_.reset();
    }
    return true;
  }
  bool on_object_end(size_t size, Code &) {
    depth_--;
    stack().push_object(size);
    return finish_value();
  }
  bool on_array_end(size_t size, Code &) {
    if (depth_-- == LIST_DEPTH && std::exchange(in_list_, false)) size = 0;
    stack().push_array(size);
    return finish_value();
  }
  bool on_key_part(Text text, size_t, Code &) { return gather(text); }
  bool on_key(Text text, size_t, Code &) {
    gather(text);
    stack().push_key(text_);
    if (depth_ == 1) member_ = text_;
    text_.clear();
    return true;
  }
  bool on_string_part(Text text, size_t, Code &) { return gather(text); }
  bool on_string(Text text, size_t, Code &) {
    gather(text);
    stack().push_string(text_);
    text_.clear();
    return finish_value();
  }
  bool on_int64(int64_t number, Text, Code &) { return add(&boost::json::value_stack::push_int64, number); }
  bool on_uint64(uint64_t number, Text, Code &) { return add(&boost::json::value_stack::push_uint64, number); }
  bool on_double(double number, Text, Code &) { return add(&boost::json::value_stack::push_double, number); }
  bool on_bool(bool flag, Code &) { return add(&boost::json::value_stack::push_bool, flag); }
  bool on_null(Code &) {
    stack().push_null();
    return finish_value();
  }
  static bool on_document_end(Code &) { return true; }
  static bool on_number_part(Text, Code &) { return true; }
  static bool on_comment_part(Text, Code &) { return true; }
  static bool on_comment(Text, Code &) { return true; }

 private:
  static constexpr int LIST_DEPTH = 2;

  boost::json::value_stack &stack() { return in_list_ ? entry_ : document_; }

  bool gather(Text text) {
    text_.append(text.data(), text.size());
    return true;
  }

  template <class Value>
  bool add(void (boost::json::value_stack::*push)(Value), Value value) {
    (stack().*push)(value);
    return finish_value();
  }

  bool finish_value() {
    if (!in_list_ || depth_ != LIST_DEPTH) return true;
    try {
      handle_entry_(member_, entry_.release());
    } catch (const Error &error) {
      if (problem_.empty()) problem_ = member_ + '[' + std::to_string(entries_) + "]: " + error.what();
    }
    entries_++;
    entry_.reset();
    return true;
  }

  const StatsEntryHandler &handle_entry_;
  boost::json::value_stack document_, entry_;
  std::string text_, member_, problem_;
  size_t entries_ = 0;
  int depth_ = 0;
  bool in_list_ = false;
};

void parse_stats_file(const std::string &path, boost::json::basic_parser<StatsListener> &parser) {
  constexpr size_t BLOCK_BYTES = 65536;
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string block(BLOCK_BYTES, '\0');
  size_t offset = 0;
  for (bool more = true; more;) {
    std::string_view text(block.data(), file ? std::fread(block.data(), 1, block.size(), file.get()) : 0);
    if (!file || std::ferror(file.get())) throw Error("cannot read '" + path + "': " + std::strerror(errno));
    more = text.size() == block.size();
    if (offset == 0 && text.substr(0, 3) == "\xef\xbb\xbf") text.remove_prefix(offset = 3);

    boost::json::error_code code;
    size_t taken = parser.done() ? 0 : parser.write_some(more, text.data(), text.size(), code);
    if (!code) taken = std::min(text.find_first_not_of(" \t\r\n", taken), text.size());
    offset += taken;
    if (code == boost::json::error::incomplete) throw Error(path + " is not a whole stats file: it ends too soon");
    if (code || taken < text.size()) {
      throw Error(path + " is not a stats file: it stops being JSON at byte " + std::to_string(offset));
    }
  }
}

}  // namespace

boost::json::object read_stats_file(const std::string &path, const StatsEntryHandler &handle_entry) {
  boost::json::basic_parser<StatsListener> parser(boost::json::parse_options{}, handle_entry);
  parse_stats_file(path, parser);
  boost::json::value document = parser.handler().take_document();
  boost::json::object *members = document.if_object();
  const boost::json::value *format = members ? members->if_contains("format") : nullptr;
  const int64_t number = format && format->is_int64() ? format->get_int64() : 0;
  if (number > STATS_FORMAT) {
    throw Error(path + " has format " + std::to_string(number) + ", and this gpuvp reads up to " +
                std::to_string(STATS_FORMAT) + "; use a later one");
  }
  if (number != STATS_FORMAT || !members->contains("kernels")) {
    throw Error(path + " is not a stats file; give what `gpuvp run --stats` wrote, or the folder of a sweep");
  }
  if (!parser.handler().problem().empty()) throw Error(path + ": " + parser.handler().problem());
  return std::move(*members);
}

}  // namespace gpuvp
