#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controller/base/task.h"
#include "controller/base/time.h"

namespace ccmigrate::http {

struct Page {
  int status = 200;
  std::string contentType;
  std::string body;
};

// Answers GET and HEAD: metrics and health. No client can keep another from being answered.
class Server {
 public:
  struct Options {
    // ":9577", "127.0.0.1:0" or "[::1]:80".
    std::string address;
    // With these it serves TLS, and follows them as they are renewed.
    std::string certificateFile;
    std::string keyFile;
    // One more closes the oldest connection.
    size_t mostClients = 64;
    // Between requests.
    Duration idleTimeout = 90s;
    // For a handshake, and from a request's first byte to its answer's last.
    Duration requestTimeout = 10s;
  };
  // The path has no query.
  using Handler = std::function<Page(std::string_view path)>;

  // Binds. Throws Error.
  Server(Options options, Handler handler);
  ~Server();

  [[nodiscard]] int port() const;
  // Until it is cancelled.
  Task<void> run();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ccmigrate::http
