#include "controller/kube/framing.h"

#include <utility>

#include "controller/base/error.h"
#include "controller/base/text.h"

namespace ccmigrate::kube {
namespace {

// Inside the list's braces, and inside the brackets of its items.
constexpr int kListDepth = 1;
constexpr int kItemsDepth = 2;

void append(std::string& text, std::string_view more) {
  if (text.size() + more.size() > kMostObjectBytes) {
    throw Error("the API server sent an object larger than the limit of {} MiB",
                kMostObjectBytes >> 20);
  }
  text += more;
}

bool endsWithItemsKey(std::string_view text) {
  text = trim(text);
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)).ends_with("\"items\"");
}

}  // namespace

void LineSplitter::feed(std::string_view piece) {
  for (size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
    append(line_, piece.substr(0, end));
    piece.remove_prefix(end + 1);
    if (!line_.empty()) onLine_(std::exchange(line_, {}));
  }
  append(line_, piece);
}

size_t ListSplitter::skipString(std::string_view piece, size_t at) {
  for (; at < piece.size(); ++at) {
    if (escaped_) {
      escaped_ = false;
    } else if (piece[at] == '\\') {
      escaped_ = true;
    } else if (piece[at] == '"') {
      inString_ = false;
      break;
    }
  }
  return at;
}

void ListSplitter::feed(std::string_view piece) {
  size_t copied = 0;
  const auto copyUpTo = [&](size_t end) {
    append(inItems_ && depth_ > kItemsDepth ? item_ : envelope_,
           piece.substr(copied, end - copied));
    copied = end;
  };
  for (size_t at = 0; at < piece.size(); ++at) {
    const char c = piece[at];
    if (inString_) {
      at = skipString(piece, at);
    } else if (c == '"') {
      inString_ = true;
    } else if (c == '{' || c == '[') {
      if (depth_ <= kItemsDepth) copyUpTo(at);
      if (depth_ == kListDepth) inItems_ = c == '[' && endsWithItemsKey(envelope_);
      ++depth_;
    } else if (c == '}' || c == ']') {
      if (inItems_ && depth_ == kItemsDepth + 1) {
        copyUpTo(at + 1);
        envelope_ += '0';
        onItem_(std::exchange(item_, {}));
      }
      --depth_;
    }
  }
  copyUpTo(piece.size());
}

}  // namespace ccmigrate::kube
