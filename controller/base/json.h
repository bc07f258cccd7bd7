#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rapidjson/fwd.h>

#include "controller/base/text.h"

// Checked access to RapidJSON, which by itself asserts on a wrong type or a missing member.
namespace ccmigrate {

// The OpenAPI schemas of real CRDs, the deepest JSON that a cluster holds, stay under 50.
inline constexpr int kMostJsonDepth = 200;

// Reads a value that something else owns. What is missing or of another type reads as empty, so
// `node["status"]["addresses"].items()` is safe on any input.
class JsonView {
 public:
  struct Member;

  JsonView() = default;

  // Present, and not null.
  [[nodiscard]] bool exists() const;
  [[nodiscard]] bool isObject() const;
  [[nodiscard]] bool isArray() const;
  [[nodiscard]] bool isString() const;

  JsonView operator[](std::string_view key) const;
  [[nodiscard]] JsonView at(size_t index) const;
  // Of an array or an object.
  [[nodiscard]] size_t size() const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<Member> members() const;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string string() const { return std::string(text()); }
  [[nodiscard]] std::optional<int64_t> integer() const;
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] Strings strings() const;
  [[nodiscard]] StringMap stringMap() const;

  [[nodiscard]] std::string dump() const;
  [[nodiscard]] std::string pretty() const;

  // The order of an object's members does not count.
  friend bool operator==(const JsonView& a, const JsonView& b);

 protected:
  using Value = rapidjson::GenericValue<rapidjson::UTF8<char>, rapidjson::CrtAllocator>;
  explicit JsonView(Value* value) : value_(value) {}

  Value* value_ = nullptr;

  friend class JsonRef;
  friend class Json;
};

struct JsonView::Member {
  std::string_view key;
  JsonView value;
};

class Json;

// Changes a value inside a Json. Adding to an object or array ends the views of its children.
class JsonRef : public JsonView {
 public:
  // The member, added as null if it is missing. Makes this an object.
  JsonRef child(std::string_view key);
  // A new null member, without looking for one of that name. Makes this an object.
  JsonRef addMember(std::string_view key);
  // A new null item. Makes this an array.
  JsonRef addItem();
  // An item that exists.
  JsonRef item(size_t index);

  void assign(const Json& value);
  void set(std::string_view key, const Json& value) { child(key).assign(value); }
  void push(const Json& value) { addItem().assign(value); }
  void erase(std::string_view key);

 protected:
  using JsonView::JsonView;
};

// Owns a value: Json::object({{"spec", Json::object({{"paused", true}})}}).
class Json : public JsonRef {
 public:
  // NOLINTBEGIN(google-explicit-constructor): literals convert, so that objects read as JSON.
  Json();
  Json(std::nullptr_t) : Json() {}
  Json(bool value);
  Json(int64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  Json(double value);
  Json(std::string_view value);
  Json(const char* value) : Json(std::string_view(value)) {}
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const Strings& values);
  Json(const StringMap& values);
  Json(JsonView value);
  // NOLINTEND(google-explicit-constructor)

  Json(const Json& other) : Json(JsonView(other)) {}
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json array(std::initializer_list<Json> items = {});
  // What becomes of a value that is nested deeper than kMostJsonDepth.
  enum class TooDeep { Refuse, ReadAsNull };
  // Throws Error, naming the line and the fault.
  static Json parse(std::string text, TooDeep tooDeep = TooDeep::Refuse);

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

}  // namespace ccmigrate
