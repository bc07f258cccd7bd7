#include "controller/base/yaml/reader.h"

#include <cmath>
#include <new>

#include <yaml.h>

#include "controller/base/error.h"
#include "controller/base/yaml/scalar.h"

namespace ccmigrate::yaml {
namespace {

constexpr std::string_view kStandardTag = "tag:yaml.org,2002:";
// Stands for the line of a key that "<<" brought in.
constexpr int kMerged = 0;

std::string_view textOf(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// What pasting and editors commonly leave on the line of a syntax error, or the one above it.
std::string_view hintAt(std::string_view text, size_t linesBefore) {
  const auto lines = split(text, '\n');
  for (const size_t index : {linesBefore, linesBefore - 1}) {
    const std::string_view line = index < lines.size() ? lines[index] : "";
    const std::string_view start = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (start.starts_with('\t')) return "; indent with spaces, not tabs";
    if (start.starts_with("```")) return "; remove the Markdown fence";
    if (line.find("\u00A0") != std::string_view::npos) return "; retype the no-break space";
  }
  return text.starts_with("//") ? "; a comment starts with #, not //" : "";
}

// Builds values from libyaml's events. Each read method starts at its node's first event and ends
// at its last.
class Reader {
 public:
  Reader(std::string_view text, std::string_view source, Lines lines)
      : text_(text), source_(source), keepLines_(lines == Lines::Keep) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<Document> readDocuments() {
    std::vector<Document> documents;
    while (next() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      next();
      Document document{.line = line()};
      readNode(document.root, 0);
      document.lines = std::exchange(lines_, {});
      anchors_.clear();
      if (document.root.exists()) documents.push_back(std::move(document));
    }
    return documents;
  }

 private:
  [[nodiscard]] int line() const { return static_cast<int>(event_.start_mark.line) + 1; }

  [[noreturn]] void fail(int line, std::string_view cause) const {
    throw Error("{}:{}: {}", source_, line, cause);
  }

  [[noreturn]] void failSyntax() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      const auto before = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n');
      fail(static_cast<int>(before) + 1,
           fmt::format("not text ({}); save the file as UTF-8", parser_.problem));
    }
    std::string cause = fmt::format("not valid YAML: {}", parser_.problem);
    if (parser_.context != nullptr && parser_.context_mark.line != parser_.problem_mark.line) {
      cause += fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
    }
    cause += hintAt(text_, parser_.problem_mark.line);
    fail(static_cast<int>(parser_.problem_mark.line) + 1, cause);
  }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) failSyntax();
    return event_.type;
  }

  void checkDepth(int depth) const {
    if (depth < kMostJsonDepth) return;
    fail(line(), fmt::format("YAML is nested deeper than {} levels", kMostJsonDepth));
  }

  void readNode(JsonRef into, int depth) {
    std::string anchor;
    if (event_.type == YAML_ALIAS_EVENT) {
      readAlias(into, depth);
    } else if (event_.type == YAML_SCALAR_EVENT) {
      anchor = textOf(event_.data.scalar.anchor);
      into.assign(scalar());
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = textOf(event_.data.sequence_start.anchor);
      readSequence(into, depth);
    } else {
      anchor = textOf(event_.data.mapping_start.anchor);
      readMapping(into, depth);
    }
    if (anchor.empty()) return;
    chargeCopy(into, depth);
    anchors_[anchor] = Json(into);
  }

  void readAlias(JsonRef into, int depth) {
    const auto found = anchors_.find(textOf(event_.data.alias.anchor));
    if (found == anchors_.end()) {
      fail(line(), "an alias names no complete anchor above it; quote text that starts with *");
    }
    chargeCopy(found->second, depth);
    into.assign(found->second);
  }

  // Called before each copy is made, so that a few lines cannot expand to gigabytes.
  void chargeCopy(JsonView value, int depth) {
    copiedBytes_ += value.text().size();
    if (++copiedValues_ > kMostAliasedValues || copiedBytes_ > kMostAliasedBytes) {
      fail(line(), fmt::format("anchors and aliases expand past the limit of {} values or {} MiB",
                               kMostAliasedValues, kMostAliasedBytes >> 20));
    }
    if (!value.isArray() && !value.isObject()) return;
    checkDepth(depth);
    for (const JsonView item : value.items()) chargeCopy(item, depth + 1);
    for (const auto& member : value.members()) {
      copiedBytes_ += member.key.size();
      chargeCopy(member.value, depth + 1);
    }
  }

  [[nodiscard]] std::string_view scalarText() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  [[nodiscard]] bool isPlainScalar() const {
    return event_.type == YAML_SCALAR_EVENT && event_.data.scalar.tag == nullptr &&
           event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  }

  [[nodiscard]] Json scalar() const {
    auto value = isPlainScalar() ? typedValue(scalarText()) : taggedValue();
    if (!value) return scalarText();
    if (!std::isfinite(value->number().value_or(0))) {
      fail(line(), "JSON has no infinity or NaN; quote the value to keep it as text");
    }
    return std::move(*value);
  }

  // As in kubectl, a scalar under any other tag is text.
  [[nodiscard]] std::optional<Json> taggedValue() const {
    std::string_view tag = textOf(event_.data.scalar.tag);
    if (!tag.starts_with(kStandardTag)) return std::nullopt;
    tag.remove_prefix(kStandardTag.size());
    if (tag == "binary") {
      if (const auto bytes = decodeBase64(scalarText())) return Json(*bytes);
    } else if (tag != "int" && tag != "float" && tag != "bool" && tag != "null") {
      return std::nullopt;
    } else if (auto value = typedValue(scalarText())) {
      if ((tag == "int" && value->integer()) || (tag == "float" && value->number()) ||
          (tag == "bool" && value->boolean().has_value()) || (tag == "null" && !value->exists())) {
        return value;
      }
    }
    fail(line(), fmt::format("the value does not fit its tag !!{}", tag));
  }

  void readChild(JsonRef into, int depth, std::string_view key, int line) {
    const size_t outer = pointer_.size();
    if (keepLines_) {
      pointer_ += pointerStep(key);
      if (pointer_.size() <= kLongestPointer) lines_[pointer_] = line;
    }
    readNode(into, depth + 1);
    pointer_.resize(outer);
  }

  void readSequence(JsonRef into, int depth) {
    checkDepth(depth);
    for (size_t index = 0; next() != YAML_SEQUENCE_END_EVENT; ++index) {
      readChild(into.addItem(), depth, keepLines_ ? std::to_string(index) : "", line());
    }
    if (!into.isArray()) into.assign(Json::array());
  }

  std::string readKey(int depth) {
    if (isPlainScalar() && event_.data.scalar.anchor == nullptr && !typedValue(scalarText())) {
      return std::string(scalarText());
    }
    const int start = line();
    Json key;
    readNode(key, depth + 1);
    if (key.isObject() || key.isArray()) {
      fail(start,
           "a key must be text, not a map or a list; is this a template with {{ }} left in?");
    }
    if (!key.exists()) fail(start, "a key is empty or null; quote it to keep it as text");
    return key.isString() ? key.string() : key.dump();
  }

  void readMapping(JsonRef into, int depth) {
    checkDepth(depth);
    std::vector<int> keyLines;
    while (next() != YAML_MAPPING_END_EVENT) {
      if (isPlainScalar() && scalarText() == "<<") {
        readMerge(into, depth);
        keyLines.resize(into.size(), kMerged);
        continue;
      }
      keyLines.push_back(line());
      const std::string key = readKey(depth);
      next();
      readChild(into.addMember(key), depth, key, keyLines.back());
    }
    if (!into.isObject()) into.assign(Json::object());
    if (into.size() > 1 && hasRepeatedKey(into.members())) settleKeys(into, keyLines);
  }

  void readMerge(JsonRef into, int depth) {
    next();
    const int start = line();
    Json merged;
    readNode(merged, depth + 1);
    auto maps = merged.isArray() ? merged.items() : std::vector<JsonView>{merged};
    // The last value of a key stays, and of several maps the first must win.
    std::ranges::reverse(maps);
    for (const JsonView map : maps) {
      if (!map.isObject()) fail(start, "<< takes a map or a list of maps");
      for (const auto& [key, value] : map.members()) into.addMember(key).assign(value);
    }
  }

  // Keeps each key's last value, as kubectl does, unless that would drop one that was typed out.
  void settleKeys(JsonRef object, const std::vector<int>& keyLines) const {
    const auto members = object.members();
    std::map<std::string_view, size_t> last;
    std::map<std::string_view, size_t> typed;
    for (size_t i = 0; i < members.size(); ++i) {
      last[members[i].key] = i;
      if (keyLines[i] == kMerged) continue;
      const size_t first = typed.emplace(members[i].key, i).first->second;
      if (first != i && members[first].value.dump() != members[i].value.dump()) {
        fail(keyLines[i], fmt::format("the key \"{}\" has another value on line {}; remove one, or "
                                      "put --- between documents",
                                      printable(shorten(members[i].key, 80)), keyLines[first]));
      }
    }
    Json settled;
    for (size_t i = 0; i < members.size(); ++i) {
      if (last[members[i].key] == i) settled.addMember(members[i].key).assign(members[i].value);
    }
    object.assign(settled);
  }

  std::string_view text_;
  std::string_view source_;
  bool keepLines_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Json, std::less<>> anchors_;
  size_t copiedValues_ = 0;
  size_t copiedBytes_ = 0;
  std::string pointer_;
  decltype(Document::lines) lines_;
};

}  // namespace

std::vector<Document> readYaml(std::string_view text, std::string_view source, Lines lines) {
  return Reader(text, source, lines).readDocuments();
}

std::string pointerStep(std::string_view key) {
  std::string step = "/";
  for (const char c : key) {
    if (c == '~' || c == '/') {
      step += c == '~' ? "~0" : "~1";
    } else {
      step += c;
    }
  }
  return step;
}

bool hasRepeatedKey(const std::vector<JsonView::Member>& members) {
  // What Kubernetes prints has its keys in order.
  if (std::ranges::adjacent_find(members, std::greater_equal(), &JsonView::Member::key) ==
      members.end()) {
    return false;
  }
  std::vector<std::string_view> keys;
  keys.reserve(members.size());
  for (const auto& member : members) keys.push_back(member.key);
  std::sort(keys.begin(), keys.end());
  return std::adjacent_find(keys.begin(), keys.end()) != keys.end();
}

}  // namespace ccmigrate::yaml
