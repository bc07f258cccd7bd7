#include "controller/http/message.h"

#include <algorithm>
#include <limits>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "controller/http/connection.h"

namespace ccmigrate::http {
namespace beast = boost::beast;

// What requests and responses share; Beast makes them two types.
class MessageReader::Parser {
 public:
  virtual ~Parser() = default;
  // How many bytes it has used.
  virtual size_t feed(std::string_view bytes, beast::error_code& error) = 0;
  // Whether the message may end where the connection has.
  virtual bool feedEnd() = 0;
  [[nodiscard]] virtual bool begun() const = 0;
  [[nodiscard]] virtual bool headDone() const = 0;
  [[nodiscard]] virtual bool done() const = 0;
  [[nodiscard]] virtual bool keepAlive() const = 0;

  Head head;
  OnPiece onPiece;
  bool stopped = false;
};

namespace {

template <bool IsRequest>
class BeastParser final : public MessageReader::Parser, beast::http::basic_parser<IsRequest> {
 public:
  explicit BeastParser(bool headOnly) {
    this->header_limit(kMostHeaderBytes);
    // A watch has no end; each reader of a body has a limit of its own.
    this->body_limit(std::numeric_limits<uint64_t>::max());
    this->skip(headOnly);
  }

  size_t feed(std::string_view bytes, beast::error_code& error) override {
    return this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
  }
  bool feedEnd() override {
    beast::error_code error;
    if (headDone()) this->put_eof(error);
    return done() && !error;
  }
  [[nodiscard]] bool begun() const override { return this->got_some(); }
  [[nodiscard]] bool headDone() const override { return this->is_header_done(); }
  [[nodiscard]] bool done() const override { return this->is_done(); }
  [[nodiscard]] bool keepAlive() const override { return this->keep_alive(); }

 private:
  using Text = beast::string_view;
  using Code = beast::error_code;

  void on_request_impl(beast::http::verb, Text method, Text target, int, Code&) override {
    head.method = method;
    head.target = target;
  }
  void on_response_impl(int status, Text, int, Code&) override { head.status = status; }
  void on_field_impl(beast::http::field, Text name, Text value, Code&) override {
    const auto [field, isFirst] = head.fields.emplace(lowerCase(name), value);
    if (!isFirst && field->first == "warning") field->second.append("\n").append(value);
  }
  size_t on_body_impl(Text piece, Code&) override {
    if (!piece.empty() && !onPiece(piece)) stopped = true;
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, Code& error) override {
    return on_body_impl(piece, error);
  }
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  void on_chunk_header_impl(uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}
};

std::unique_ptr<MessageReader::Parser> newParser(MessageReader::Kind kind) {
  if (kind == MessageReader::Kind::Request) return std::make_unique<BeastParser<true>>(false);
  return std::make_unique<BeastParser<false>>(kind == MessageReader::Kind::TunnelResponse);
}

bool isControl(unsigned char c) { return c < ' ' || c == 127; }

}  // namespace

MessageReader::MessageReader(Connection& connection, Kind kind)
    : connection_(connection), kind_(kind), parser_(newParser(kind)) {}

MessageReader::~MessageReader() = default;

Task<void> MessageReader::advance() {
  if (!connection_.input().empty()) {
    beast::error_code error;
    connection_.consume(parser_->feed(connection_.input(), error));
    if (!error) co_return;
    // Beast does not bound the line that starts a chunk, nor the trailer.
    if (error == beast::http::error::need_more && connection_.input().size() > kMostHeaderBytes) {
      error = beast::http::error::header_limit;
    }
    if (error != beast::http::error::need_more) {
      throw NetworkError(Fault::Eof, fmt::format("the answer is not HTTP ({})", error.message()));
    }
  }
  const bool open = co_await connection_.read();
  if (!open && !parser_->feedEnd()) {
    throw NetworkError(Fault::Eof, begun() ? "the connection was closed in mid-answer"
                                           : "the connection was closed without an answer");
  }
}

Task<Head> MessageReader::readHead() {
  while (true) {
    while (!parser_->headDone()) co_await advance();
    if (parser_->head.status / 100 != 1) co_return std::move(parser_->head);
    parser_ = newParser(kind_);
  }
}

Task<void> MessageReader::readBody(OnPiece onPiece) {
  parser_->onPiece = std::move(onPiece);
  while (!parser_->done() && !parser_->stopped) co_await advance();
}

bool MessageReader::begun() const { return parser_->begun(); }

bool MessageReader::reusable() const { return parser_->done() && parser_->keepAlive(); }

std::string headerLine(std::string_view name, std::string_view value) {
  if (std::ranges::any_of(value, isControl)) {
    throw Error("the value for the {} header holds a line break or a control character", name);
  }
  return fmt::format("{}: {}\r\n", name, value);
}

std::string requestStart(std::string_view method, std::string_view target, std::string_view host) {
  if (std::ranges::any_of(target, isControl) || contains(target, ' ')) {
    throw Error("\"{}\" cannot be part of a URL", printable(target));
  }
  return fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: ccmigrate\r\n", method, target,
                     host);
}

std::string statusText(int status) {
  const auto known = beast::http::int_to_status(static_cast<unsigned>(status));
  if (known == beast::http::status::unknown) return std::to_string(status);
  return fmt::format("{} {}", status, std::string_view(beast::http::obsolete_reason(known)));
}

}  // namespace ccmigrate::http
