#include "controller/http/resolver.h"

#include <map>
#include <optional>

#include <ares.h>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "controller/base/text.h"
#include "controller/http/network_error.h"

namespace ccmigrate::http {
namespace asio = boost::asio;
namespace {

// Short enough that a lost packet or a dead first server still leaves a probe time to finish.
constexpr int kQueryTimeoutMilliseconds = 1000;
constexpr auto kTimeoutTick = 200ms;

struct Answer {
  std::optional<int> status;
  std::vector<Ip> addresses;
  Signal arrived;
};

template <class Bytes>
Ip ipOf(const Bytes& bytes) {
  return Ip::fromBytes({reinterpret_cast<const char*>(&bytes), sizeof bytes}).value();
}

void onAnswer(void* argument, int status, int /*timeouts*/, ares_addrinfo* result) {
  const std::unique_ptr<std::shared_ptr<Answer>> owner(
      static_cast<std::shared_ptr<Answer>*>(argument));
  Answer& answer = **owner;
  for (auto* node = result == nullptr ? nullptr : result->nodes; node != nullptr;
       node = node->ai_next) {
    const Ip ip = node->ai_family == AF_INET
                      ? ipOf(reinterpret_cast<sockaddr_in*>(node->ai_addr)->sin_addr)
                      : ipOf(reinterpret_cast<sockaddr_in6*>(node->ai_addr)->sin6_addr);
    if (!contains(answer.addresses, ip)) answer.addresses.push_back(ip);
  }
  if (result != nullptr) ares_freeaddrinfo(result);
  answer.status = status;
  answer.arrived.notify();
}

}  // namespace

// A c-ares channel on the event loop.
class Resolver::Channel : public std::enable_shared_from_this<Channel> {
 public:
  Channel(const asio::any_io_executor& executor, const std::string& nameServers)
      : timer_(executor) {
    ares_options options{};
    options.timeout = kQueryTimeoutMilliseconds;
    options.sock_state_cb_data = this;
    options.sock_state_cb = [](void* self, ares_socket_t number, int readable, int writable) {
      static_cast<Channel*>(self)->onSocketState(number, readable != 0, writable != 0);
    };
    const int status =
        ares_init_options(&channel_, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_SOCK_STATE_CB);
    if (status != ARES_SUCCESS) {
      throw NetworkError(Fault::Dns, fmt::format("cannot set up DNS: {}", ares_strerror(status)));
    }
    if (!nameServers.empty()) ares_set_servers_ports_csv(channel_, nameServers.c_str());
  }
  ~Channel() { ares_destroy(channel_); }

  // The answer is shared because c-ares cannot cancel one query alone.
  void ask(const std::string& name, const std::shared_ptr<Answer>& answer) {
    const ares_addrinfo_hints hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, onAnswer,
                     new std::shared_ptr<Answer>(answer));
  }

  void tick() {
    timer_.expires_after(kTimeoutTick);
    timer_.async_wait([weak = weak_from_this()](boost::system::error_code) {
      if (const auto self = weak.lock()) {
        ares_process_fd(self->channel_, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
        self->tick();
      }
    });
  }

 private:
  using Watched = asio::posix::stream_descriptor;

  struct Socket {
    Socket(const asio::any_io_executor& executor, int number) : watched(executor, number) {}
    ~Socket() { watched.release(); }

    Watched watched;
    // Each by Watched::wait_type.
    std::map<int, bool> wanted;
    std::map<int, bool> waiting;
  };

  void onSocketState(int number, bool readable, bool writable) {
    if (!readable && !writable) {
      sockets_.erase(number);
      return;
    }
    auto& socket = sockets_[number];
    if (!socket) socket = std::make_shared<Socket>(timer_.get_executor(), number);
    socket->wanted = {{Watched::wait_read, readable}, {Watched::wait_write, writable}};
    watch(socket, Watched::wait_read);
    watch(socket, Watched::wait_write);
  }

  void watch(const std::shared_ptr<Socket>& socket, Watched::wait_type event) {
    if (!socket->wanted[event] || std::exchange(socket->waiting[event], true)) return;
    const int number = socket->watched.native_handle();
    // A socket that is alive proves that its channel is.
    socket->watched.async_wait(
        event, [this, number, event, weak = std::weak_ptr(socket)](boost::system::error_code) {
          if (weak.expired()) return;
          ares_process_fd(channel_, event == Watched::wait_read ? number : ARES_SOCKET_BAD,
                          event == Watched::wait_write ? number : ARES_SOCKET_BAD);
          if (const auto open = weak.lock()) {
            open->waiting[event] = false;
            watch(open, event);
          }
        });
  }

  ares_channel channel_ = nullptr;
  asio::steady_timer timer_;
  std::map<int, std::shared_ptr<Socket>> sockets_;
};

Task<std::vector<Ip>> Resolver::resolve(std::string name) {
  if (const auto ip = Ip::parse(name)) co_return std::vector<Ip>(1, *ip);
  auto channel = channel_.lock();
  if (!channel) {
    const auto executor = co_await asio::this_coro::executor;
    channel = std::make_shared<Channel>(executor, nameServers_);
    channel->tick();
    channel_ = channel;
  }
  const auto answer = std::make_shared<Answer>();
  channel->ask(name, answer);
  while (!answer->status) co_await answer->arrived.wait();
  if (answer->addresses.empty()) {
    const int status = *answer->status == ARES_SUCCESS ? ARES_ENODATA : *answer->status;
    throw NetworkError(Fault::Dns, fmt::format("the DNS look-up of {} failed: {}", printable(name),
                                               ares_strerror(status)));
  }
  co_return std::move(answer->addresses);
}

}  // namespace ccmigrate::http
