#include "controller/base/yaml.h"

#include <boost/locale/encoding_utf.hpp>

#include "controller/base/error.h"
#include "controller/base/yaml/reader.h"

namespace ccmigrate {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string fromUtf16(std::string_view bytes, bool bigEndian, std::string_view source) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<unsigned char>(bytes[2 * i]);
    const auto second = static_cast<unsigned char>(bytes[2 * i + 1]);
    units[i] = static_cast<char16_t>(bigEndian ? first << 8 | second : second << 8 | first);
  }
  namespace conv = boost::locale::conv;
  try {
    if (bytes.size() % 2 != 0) throw conv::conversion_error();
    return conv::utf_to_utf<char>(units, conv::stop);
  } catch (const conv::conversion_error&) {
    throw Error("{}:1: not text (damaged UTF-16); save the file as UTF-8", source);
  }
}

// Files joined with cat have a mark at the start of each part.
void dropByteOrderMarks(std::string& text) {
  size_t kept = text.find(kByteOrderMark);
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size();) {
    const bool startsLine = kept == 0 || text[kept - 1] == '\n';
    if (startsLine && std::string_view(text).substr(at).starts_with(kByteOrderMark)) {
      at += kByteOrderMark.size();
    } else {
      text[kept++] = text[at++];
    }
  }
  text.resize(kept);
}

std::string asUtf8(std::string text, std::string_view source) {
  if (text.size() >= 2) {
    const bool bigEndian = text.starts_with("\xFE\xFF") || text[0] == '\0';
    if (bigEndian || text.starts_with("\xFF\xFE") || text[1] == '\0') {
      text = fromUtf16(text, bigEndian, source);
    }
  }
  dropByteOrderMarks(text);
  return text;
}

// Reads JSON objects and arrays that follow one another, as jq prints them.
class JsonStream {
 public:
  JsonStream(std::string_view text, Lines lines) : text_(text), keepLines_(lines == Lines::Keep) {}

  // Nothing, if the text is not all JSON.
  std::optional<std::vector<Document>> readDocuments() {
    std::vector<Document> documents;
    while (skipWhiteSpace()) {
      if (text_[at_] != '{' && text_[at_] != '[') return std::nullopt;
      Document& document = documents.emplace_back(Document{.line = line_});
      const std::string_view json = cutValue();
      if (!parse(json, document) || !visit(document.root, document)) return std::nullopt;
    }
    return documents;
  }

  // "LINE: cause", if what stopped the reading was plainly meant as JSON.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  bool skipWhiteSpace() {
    for (; at_ < text_.size() && kWhiteSpace.find(text_[at_]) != std::string::npos; ++at_) {
      if (text_[at_] == '\n') ++line_;
    }
    return at_ < text_.size();
  }

  void skipString() {
    while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    at_ = std::min(at_ + 1, text_.size());
  }

  // Up to the matching bracket, noting the line of each member and item on the way.
  std::string_view cutValue() {
    const size_t start = at_;
    childLines_.clear();
    visited_ = 0;
    int depth = 0;
    char previous = 0;
    do {
      const char c = text_[at_++];
      if (c == '}' || c == ']') {
        --depth;
      } else if (previous == '{' || previous == '[' || previous == ',') {
        childLines_.push_back(line_);
      }
      if (c == '{' || c == '[') ++depth;
      if (c == '"') skipString();
      previous = c;
    } while (depth > 0 && depth <= kMostJsonDepth && skipWhiteSpace());
    return text_.substr(start, at_ - start);
  }

  bool parse(std::string_view json, Document& document) {
    try {
      document.root = Json::parse(std::string(json));
      return true;
    } catch (const Error& error) {
      if (!trim(json.substr(1)).starts_with('"')) return false;
      // "line 3: cause", counted from the start of this document.
      const std::string_view message = std::string_view(error.what()).substr(sizeof "line");
      const size_t colon = message.find(':');
      const int64_t line = parseInteger(message.substr(0, colon)).value_or(1);
      fault_ = fmt::format("{}{}", document.line + line - 1, message.substr(colon));
      return false;
    }
  }

  // Meets the members and items in the order in which cutValue noted them.
  bool visit(JsonView value, Document& document) {
    const auto members = value.members();
    if (yaml::hasRepeatedKey(members)) {
      const int line = visited_ == 0 ? document.line : childLines_[visited_ - 1];
      fault_ = fmt::format("{}: this object has a key twice; remove one", line);
      return false;
    }
    for (size_t i = 0; i < value.size(); ++i) {
      const size_t outer = pointer_.size();
      if (keepLines_) {
        pointer_ += yaml::pointerStep(value.isArray() ? std::to_string(i) : members[i].key);
        if (pointer_.size() <= yaml::kLongestPointer) {
          document.lines[pointer_] = childLines_[visited_];
        }
      }
      ++visited_;
      const JsonView child = value.isArray() ? value.at(i) : members[i].value;
      if (child.size() > 0 && !visit(child, document)) return false;
      pointer_.resize(outer);
    }
    return true;
  }

  std::string_view text_;
  bool keepLines_;
  size_t at_ = 0;
  int line_ = 1;
  std::vector<int> childLines_;
  size_t visited_ = 0;
  std::string pointer_;
  std::string fault_;
};

}  // namespace

int Document::lineOf(std::string_view pointer) const {
  while (pointer.starts_with('/')) {
    if (const auto found = lines.find(pointer); found != lines.end()) return found->second;
    pointer = pointer.substr(0, pointer.rfind('/'));
  }
  return line;
}

std::vector<Document> parseDocuments(std::string text, std::string_view source, Lines lines) {
  text = asUtf8(std::move(text), source);
  // libyaml refuses some JSON, such as surrogate escapes, and is far slower at the rest.
  JsonStream json(text, lines);
  if (auto documents = json.readDocuments()) return std::move(*documents);
  try {
    return yaml::readYaml(text, source, lines);
  } catch (const Error&) {
    if (json.fault().empty()) throw;
    throw Error("{}:{}", source, json.fault());
  }
}

}  // namespace ccmigrate
