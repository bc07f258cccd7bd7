#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "controller/http/socket.h"
#include "controller/http/tls.h"

namespace ccmigrate::http {

// A TCP connection under any number of TLS layers. The layers are a chain of OpenSSL BIOs, so TLS
// inside TLS is the same type as plain TCP, and a waiting connection holds no buffer.
// Failures are NetworkErrors; deadlines come from cancelling the task.
class Connection {
 public:
  explicit Connection(Descriptor socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Each adds a layer. They throw HandshakeError too.
  Task<void> startTls(std::shared_ptr<const TlsContext> context, std::string name);
  Task<void> acceptTls(std::shared_ptr<const TlsContext> context);

  Task<void> write(std::string_view bytes);
  // Adds to input(). False once the peer has closed.
  Task<bool> read();
  // Exactly that many bytes.
  Task<std::string> take(size_t count);
  // What has been read and not consumed.
  [[nodiscard]] std::string_view input() const { return input_; }
  void consume(size_t count) { input_.erase(0, count); }

  // What the server of the innermost layer has shown, its own first.
  [[nodiscard]] Certificates serverCertificates() const;

  // Gives up its buffers and its place in the event loop, to wait in a pool.
  void rest();
  // Whether it is still open, and the peer has said nothing unasked.
  bool quiet();
  // Whether the peer closed before the last bytes written had reached it. Its FIN acknowledges all
  // that did, so this proves that it cannot have acted on them.
  [[nodiscard]] bool closedBeforeDelivery() const;
  // Ends what another task is waiting for. Its read fails with `why`, a literal.
  void abort(const char* why);

 private:
  enum class Progress { Made, Blocked, Ended };

  static BIO* newSocketBio(Connection* owner);
  Task<void> handshake(SSL* ssl);
  Progress readNow();
  Task<void> waitForSocket();
  [[noreturn]] void fail() const;

  Descriptor socket_;
  std::vector<std::shared_ptr<const TlsContext>> contexts_;
  BIO* top_;
  SSL* innermost_ = nullptr;
  std::string input_;
  Descriptor::Ready needed_ = Descriptor::Ready::ToRead;
  std::atomic<const char*> abortedFor_ = nullptr;
  bool ended_ = false;
  int socketError_ = 0;
  int readsSinceWait_ = 0;
};

}  // namespace ccmigrate::http
