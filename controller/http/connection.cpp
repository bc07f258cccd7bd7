#include "controller/http/connection.h"

#include <array>
#include <cstring>

#include <linux/sockios.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "controller/base/text.h"

namespace ccmigrate::http {
namespace {

constexpr size_t kTlsRecordBytes = size_t{16} * 1024;
// A peer that sends faster than we read must not keep the one thread from its other work.
constexpr int kReadsPerTurn = 8;

Connection& ownerOf(BIO* bio) { return *static_cast<Connection*>(BIO_get_data(bio)); }

}  // namespace

// OpenSSL's own socket BIO would raise SIGPIPE.
BIO* Connection::newSocketBio(Connection* owner) {
  static constexpr auto settle = [](BIO* bio, ssize_t count, Descriptor::Ready needed) {
    BIO_clear_retry_flags(bio);
    if (count < 0 && errno == EAGAIN) {
      ownerOf(bio).needed_ = needed;
      BIO_set_flags(bio,
                    BIO_FLAGS_SHOULD_RETRY |
                        (needed == Descriptor::Ready::ToRead ? BIO_FLAGS_READ : BIO_FLAGS_WRITE));
    } else if (count < 0 && !ownerOf(bio).ended_) {
      ownerOf(bio).socketError_ = errno;
    }
    return static_cast<int>(count);
  };
  static BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "connection");
    BIO_meth_set_read(made, [](BIO* bio, char* data, int size) {
      const ssize_t count = recv(ownerOf(bio).socket_.number(), data, size, 0);
      if (count == 0) ownerOf(bio).ended_ = true;
      return settle(bio, count, Descriptor::Ready::ToRead);
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* data, int size) {
      const ssize_t count = send(ownerOf(bio).socket_.number(), data, size, MSG_NOSIGNAL);
      return settle(bio, count, Descriptor::Ready::ToWrite);
    });
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  BIO* bio = BIO_new(method);
  BIO_set_data(bio, owner);
  BIO_set_init(bio, 1);
  return bio;
}

Connection::Connection(Descriptor socket) : socket_(std::move(socket)), top_(newSocketBio(this)) {}

Connection::~Connection() {
  BIO_free_all(top_);
  ERR_clear_error();
}

Task<void> Connection::startTls(std::shared_ptr<const TlsContext> context, std::string name) {
  if (!input_.empty()) throw HandshakeError(HandshakeError::Cause::NotTls, "it does not speak TLS");
  contexts_.push_back(context);
  co_await handshake(context->newClient(name));
}

Task<void> Connection::acceptTls(std::shared_ptr<const TlsContext> context) {
  contexts_.push_back(context);
  co_await handshake(context->newServer());
}

Task<void> Connection::handshake(SSL* ssl) {
  BIO* layer = BIO_new(BIO_f_ssl());
  BIO_set_ssl(layer, ssl, BIO_CLOSE);
  top_ = BIO_push(layer, top_);
  innermost_ = ssl;
  while (BIO_do_handshake(top_) != 1) {
    if (BIO_should_retry(top_) == 0) {
      if (ended_ || socketError_ != 0 || ERR_peek_error() == 0) fail();
      throw handshakeErrorOf(ssl);
    }
    co_await waitForSocket();
  }
}

Task<void> Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t count = 0;
    ERR_clear_error();
    if (BIO_write_ex(top_, bytes.data(), bytes.size(), &count) == 1) {
      bytes.remove_prefix(count);
    } else if (BIO_should_retry(top_) != 0) {
      co_await waitForSocket();
    } else {
      fail();
    }
  }
}

Connection::Progress Connection::readNow() {
  if (const char* why = abortedFor_) throw NetworkError(Fault::Eof, why);
  std::array<char, kTlsRecordBytes> buffer;
  size_t count = 0;
  ERR_clear_error();
  if (BIO_read_ex(top_, buffer.data(), buffer.size(), &count) == 1) {
    input_.append(buffer.data(), count);
    return Progress::Made;
  }
  if (BIO_should_retry(top_) != 0) return Progress::Blocked;
  // Many servers close without TLS's goodbye; HTTP's own framing tells a message that was cut.
  if (!ended_ && (socketError_ != 0 || ERR_peek_error() != 0)) fail();
  ERR_clear_error();
  ended_ = true;
  return Progress::Ended;
}

Task<bool> Connection::read() {
  if (++readsSinceWait_ > kReadsPerTurn) {
    readsSinceWait_ = 0;
    co_await yield();
  }
  while (true) {
    const Progress progress = readNow();
    if (progress != Progress::Blocked) co_return progress == Progress::Made;
    if (input_.capacity() >= kTlsRecordBytes) input_.shrink_to_fit();
    co_await waitForSocket();
  }
}

Task<std::string> Connection::take(size_t count) {
  while (input_.size() < count) {
    const bool open = co_await read();
    if (!open) fail();
  }
  std::string bytes = input_.substr(0, count);
  consume(count);
  co_return bytes;
}

Task<void> Connection::waitForSocket() {
  readsSinceWait_ = 0;
  return socket_.wait(needed_);
}

void Connection::fail() const {
  if (!ended_ && socketError_ == 0 && ERR_peek_error() != 0) {
    throw NetworkError(Fault::Tls, takeTlsError());
  }
  ERR_clear_error();
  throw NetworkError(Fault::Eof, socketError_ == 0 ? "the connection was closed"
                                                   : lowerCase(std::strerror(socketError_)));
}

Certificates Connection::serverCertificates() const {
  const STACK_OF(X509)* shown =
      innermost_ == nullptr ? nullptr : SSL_get_peer_cert_chain(innermost_);
  Certificates chain;
  for (int i = 0; i < sk_X509_num(shown); ++i) chain.emplace_back(sk_X509_value(shown, i));
  return chain;
}

void Connection::rest() {
  input_.shrink_to_fit();
  socket_.leaveLoop();
}

bool Connection::quiet() {
  try {
    return input_.empty() && readNow() == Progress::Blocked;
  } catch (const NetworkError&) {
    return false;
  }
}

bool Connection::closedBeforeDelivery() const {
  // TLS may have answered the close with an alert of its own, which says nothing of the request.
  constexpr int kMostAlertBytes = 64;
  int unacknowledged = 0;
  return ended_ && socketError_ == 0 && ioctl(socket_.number(), SIOCOUTQ, &unacknowledged) == 0 &&
         unacknowledged > kMostAlertBytes;
}

void Connection::abort(const char* why) {
  abortedFor_ = why;
  shutdown(socket_.number(), SHUT_RDWR);
}

}  // namespace ccmigrate::http
