#pragma once

#include <functional>
#include <string>
#include <string_view>

// Cuts response bodies, which arrive in pieces of any size, into one JSON text for each object. So
// memory follows the largest object, not the response.
namespace ccmigrate::kube {

// The API server accepts objects of up to 3 MiB, and escaping can multiply that.
inline constexpr size_t kMostObjectBytes = size_t{16} << 20;

using TextSink = std::function<void(std::string)>;

// The lines of a watch.
class LineSplitter {
 public:
  explicit LineSplitter(TextSink onLine) : onLine_(std::move(onLine)) {}

  // Throws Error past kMostObjectBytes.
  void feed(std::string_view piece);

 private:
  TextSink onLine_;
  std::string line_;
};

// The objects in the `items` of a list.
class ListSplitter {
 public:
  explicit ListSplitter(TextSink onItem) : onItem_(std::move(onItem)) {}

  // Throws Error past kMostObjectBytes.
  void feed(std::string_view piece);
  // The list so far, with a 0 in place of each item.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }

 private:
  // Returns where the string ends, or the piece's size if it goes on.
  size_t skipString(std::string_view piece, size_t at);

  TextSink onItem_;
  std::string envelope_;
  std::string item_;
  int depth_ = 0;
  bool inItems_ = false;
  bool inString_ = false;
  bool escaped_ = false;
};

}  // namespace ccmigrate::kube
