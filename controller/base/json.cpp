#include "controller/base/json.h"

#include <algorithm>
#include <charconv>

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "controller/base/error.h"

namespace ccmigrate {
namespace {

using rapidjson::SizeType;
using RapidDocument = rapidjson::GenericDocument<rapidjson::UTF8<>, rapidjson::CrtAllocator>;
using RapidValue = RapidDocument::ValueType;

// Plain malloc, and stateless: a pool would cost 64 KiB for each small value.
rapidjson::CrtAllocator allocator;

std::string_view textOf(const RapidValue& value) {
  return {value.GetString(), value.GetStringLength()};
}

RapidValue copyOf(std::string_view text) {
  return {text.empty() ? "" : text.data(), static_cast<SizeType>(text.size()), allocator};
}

// RapidJSON's own copy would share the strings of a value that was parsed in place.
RapidValue copyOf(const RapidValue& value) {
  if (value.IsString()) return copyOf(textOf(value));
  if (value.IsObject()) {
    RapidValue copy(rapidjson::kObjectType);
    for (const auto& member : value.GetObject()) {
      copy.AddMember(copyOf(member.name), copyOf(member.value), allocator);
    }
    return copy;
  }
  if (value.IsArray()) {
    RapidValue copy(rapidjson::kArrayType);
    for (const auto& item : value.GetArray()) copy.PushBack(copyOf(item), allocator);
    return copy;
  }
  return {value, allocator};
}

// RapidJSON's own comparison searches an object once for each of its members.
bool same(const RapidValue& a, const RapidValue& b) {
  if (a.IsArray() && b.IsArray()) return std::equal(a.Begin(), a.End(), b.Begin(), b.End(), same);
  if (!a.IsObject() || !b.IsObject()) return a.operator==(b);
  if (a.MemberCount() != b.MemberCount()) return false;
  std::map<std::string_view, const RapidValue*> ofB;
  for (const auto& member : b.GetObject()) ofB.emplace(textOf(member.name), &member.value);
  return std::all_of(a.MemberBegin(), a.MemberEnd(), [&](const auto& member) {
    const auto other = ofB.find(textOf(member.name));
    return other != ofB.end() && same(member.value, *other->second);
  });
}

// Passes a parser's events to a document, down to kMostJsonDepth.
class DepthLimit {
 public:
  DepthLimit(RapidDocument& document, Json::TooDeep tooDeep)
      : document_(document), tooDeep_(tooDeep) {}

  bool Null() { return below() || document_.Null(); }
  bool Bool(bool value) { return below() || document_.Bool(value); }
  bool Int(int value) { return below() || document_.Int(value); }
  bool Uint(unsigned value) { return below() || document_.Uint(value); }
  bool Int64(int64_t value) { return below() || document_.Int64(value); }
  bool Uint64(uint64_t value) { return below() || document_.Uint64(value); }
  bool Double(double value) { return below() || document_.Double(value); }
  // RapidJSON 1.1's own exact conversion has undefined behaviour, as on -0.0e42.
  bool RawNumber(const char* text, SizeType size, bool /*copy*/) {
    const auto fits = [&](auto& value) {
      const auto [end, fault] = std::from_chars(text, text + size, value);
      return fault == std::errc() && end == text + size;
    };
    if (int64_t value = 0; fits(value)) return Int64(value);
    if (uint64_t value = 0; fits(value)) return Uint64(value);
    if (double value = 0; fits(value)) return Double(value);
    numberOutOfRange_ = true;
    return false;
  }
  bool String(const char* text, SizeType size, bool copy) {
    return below() || document_.String(text, size, copy);
  }
  bool Key(const char* text, SizeType size, bool copy) { return String(text, size, copy); }
  bool StartObject() { return ++depth_ > kMostJsonDepth ? skips() : document_.StartObject(); }
  bool EndObject(SizeType size) {
    return depth_-- > kMostJsonDepth ? Null() : document_.EndObject(size);
  }
  bool StartArray() { return ++depth_ > kMostJsonDepth ? skips() : document_.StartArray(); }
  bool EndArray(SizeType size) {
    return depth_-- > kMostJsonDepth ? Null() : document_.EndArray(size);
  }

  [[nodiscard]] bool numberOutOfRange() const { return numberOutOfRange_; }

 private:
  [[nodiscard]] bool below() const { return depth_ > kMostJsonDepth; }
  [[nodiscard]] bool skips() const { return tooDeep_ == Json::TooDeep::ReadAsNull; }

  RapidDocument& document_;
  Json::TooDeep tooDeep_;
  int depth_ = 0;
  bool numberOutOfRange_ = false;
};

constexpr unsigned kParseFlags = rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag |
                                 rapidjson::kParseNumbersAsStringsFlag;

}  // namespace

bool JsonView::exists() const { return value_ != nullptr && !value_->IsNull(); }
bool JsonView::isObject() const { return value_ != nullptr && value_->IsObject(); }
bool JsonView::isArray() const { return value_ != nullptr && value_->IsArray(); }
bool JsonView::isString() const { return value_ != nullptr && value_->IsString(); }

JsonView JsonView::operator[](std::string_view key) const {
  if (!isObject()) return {};
  for (auto& member : value_->GetObject()) {
    if (textOf(member.name) == key) return JsonView(&member.value);
  }
  return {};
}

JsonView JsonView::at(size_t index) const {
  return isArray() && index < size() ? JsonView(value_->Begin() + index) : JsonView();
}

size_t JsonView::size() const {
  if (isArray()) return value_->Size();
  return isObject() ? value_->MemberCount() : 0;
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> items;
  if (!isArray()) return items;
  items.reserve(size());
  for (auto& item : value_->GetArray()) items.push_back(JsonView(&item));
  return items;
}

std::vector<JsonView::Member> JsonView::members() const {
  std::vector<Member> members;
  if (!isObject()) return members;
  members.reserve(size());
  for (auto& member : value_->GetObject()) {
    members.push_back({textOf(member.name), JsonView(&member.value)});
  }
  return members;
}

std::string_view JsonView::text() const { return isString() ? textOf(*value_) : ""; }

std::optional<int64_t> JsonView::integer() const {
  return exists() && value_->IsInt64() ? std::optional(value_->GetInt64()) : std::nullopt;
}

std::optional<double> JsonView::number() const {
  return exists() && value_->IsNumber() ? std::optional(value_->GetDouble()) : std::nullopt;
}

std::optional<bool> JsonView::boolean() const {
  return exists() && value_->IsBool() ? std::optional(value_->GetBool()) : std::nullopt;
}

Strings JsonView::strings() const {
  Strings strings;
  strings.reserve(size());
  for (const JsonView item : items()) strings.push_back(item.string());
  return strings;
}

StringMap JsonView::stringMap() const {
  StringMap map;
  for (const auto& [key, value] : members()) map.emplace(key, value.text());
  return map;
}

std::string JsonView::dump() const {
  if (!exists()) return "null";
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  value_->Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string JsonView::pretty() const {
  if (!exists()) return "null";
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  value_->Accept(writer.SetIndent(' ', 2));
  return {buffer.GetString(), buffer.GetSize()};
}

bool operator==(const JsonView& a, const JsonView& b) {
  if (!a.exists() || !b.exists()) return a.exists() == b.exists();
  return same(*a.value_, *b.value_);
}

JsonRef JsonRef::child(std::string_view key) {
  const JsonView found = (*this)[key];
  return found.value_ != nullptr ? JsonRef(found.value_) : addMember(key);
}

JsonRef JsonRef::addMember(std::string_view key) {
  if (!isObject()) value_->SetObject();
  value_->AddMember(copyOf(key), Value(), allocator);
  return JsonRef(&(value_->MemberEnd() - 1)->value);
}

JsonRef JsonRef::addItem() {
  if (!isArray()) value_->SetArray();
  value_->PushBack(Value(), allocator);
  return item(size() - 1);
}

JsonRef JsonRef::item(size_t index) {
  if (!isArray() || index >= size()) throw std::out_of_range("no such JSON item");
  return JsonRef(at(index).value_);
}

void JsonRef::assign(const Json& value) { *value_ = copyOf(*value.value_); }

void JsonRef::erase(std::string_view key) {
  if (isObject()) value_->EraseMember(copyOf(key));
}

struct Json::Storage {
  // What `root` was parsed from, and still points into.
  std::string text;
  Value root;
};

Json::Json() : storage_(std::make_unique<Storage>()) { value_ = &storage_->root; }
Json::Json(bool value) : Json() { value_->SetBool(value); }
Json::Json(int64_t value) : Json() { value_->SetInt64(value); }
Json::Json(double value) : Json() { value_->SetDouble(value); }
Json::Json(std::string_view value) : Json() { *value_ = copyOf(value); }

Json::Json(const Strings& values) : Json(array()) {
  for (const auto& value : values) value_->PushBack(copyOf(value), allocator);
}

Json::Json(const StringMap& values) : Json(object()) {
  for (const auto& [key, value] : values) value_->AddMember(copyOf(key), copyOf(value), allocator);
}

Json::Json(JsonView value) : Json() {
  if (value.exists()) *value_ = copyOf(*value.value_);
}

Json::Json(Json&& other) noexcept
    : JsonRef(std::exchange(other.value_, nullptr)), storage_(std::move(other.storage_)) {}

Json& Json::operator=(Json other) noexcept {
  std::swap(value_, other.value_);
  std::swap(storage_, other.storage_);
  return *this;
}

Json::~Json() = default;

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object;
  object.value_->SetObject();
  for (const auto& [key, value] : members) object.set(key, value);
  return object;
}

Json Json::array(std::initializer_list<Json> items) {
  Json array;
  array.value_->SetArray();
  for (const Json& item : items) array.push(item);
  return array;
}

Json Json::parse(std::string text, TooDeep tooDeep) {
  // Parsing in place unescapes "\n", so lines are counted first. The API server sends one line.
  std::vector<size_t> lineEnds;
  for (size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    lineEnds.push_back(at);
  }
  Json json;
  json.storage_->text = std::move(text);
  rapidjson::InsituStringStream stream(json.storage_->text.data());
  rapidjson::ParseResult result;
  auto read = [&](RapidDocument& document) {
    DepthLimit handler(document, tooDeep);
    result = rapidjson::Reader().Parse<kParseFlags>(stream, handler);
    if (handler.numberOutOfRange()) result.Set(rapidjson::kParseErrorNumberTooBig, result.Offset());
    return !result.IsError();
  };
  RapidDocument document(&allocator);
  document.Populate(read);
  // The parser takes a NUL byte for the end of the text.
  if (!result.IsError() && stream.Tell() != json.storage_->text.size()) {
    result.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
  }
  if (result.IsError()) {
    const auto line = std::ranges::lower_bound(lineEnds, result.Offset()) - lineEnds.begin() + 1;
    if (result.Code() == rapidjson::kParseErrorTermination) {
      throw Error("line {}: JSON is nested deeper than {} levels", line, kMostJsonDepth);
    }
    throw Error("line {}: not valid JSON: {}", line, rapidjson::GetParseError_En(result.Code()));
  }
  json.value_->Swap(document);
  return json;
}

}  // namespace ccmigrate
