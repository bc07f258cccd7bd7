#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controller/base/task.h"
#include "controller/base/text.h"

// HTTP/1.1 on a Connection. Its source is the one file that compiles Beast.
namespace ccmigrate::http {

class Connection;

inline constexpr size_t kMostHeaderBytes = size_t{64} * 1024;

struct Head {
  // Of a request.
  std::string method;
  std::string target;
  // Of a response.
  int status = 0;
  // By name, in lower case. The first of each, but every Warning, a line each.
  StringMap fields;
};

// Reads one request or response. Throws NetworkError.
class MessageReader {
 public:
  // A tunnel's response has a head alone.
  enum class Kind { Request, Response, TunnelResponse };
  // False stops the reading.
  using OnPiece = std::function<bool(std::string_view)>;

  MessageReader(Connection& connection, Kind kind);
  ~MessageReader();

  // Passes over interim (1xx) responses.
  Task<Head> readHead();
  Task<void> readBody(OnPiece onPiece);

  // Whether any byte of the message has come.
  [[nodiscard]] bool begun() const;
  // Whether the message was read to its end, and lets another follow.
  [[nodiscard]] bool reusable() const;

  class Parser;

 private:
  Task<void> advance();

  Connection& connection_;
  Kind kind_;
  std::unique_ptr<Parser> parser_;
};

// "Name: value\r\n". Throws Error when the value could end the line; the error does not repeat it.
std::string headerLine(std::string_view name, std::string_view value);
// The request line, Host and User-Agent. Throws Error on a target that is not escaped.
std::string requestStart(std::string_view method, std::string_view target, std::string_view host);
// "403 Forbidden".
std::string statusText(int status);

}  // namespace ccmigrate::http
