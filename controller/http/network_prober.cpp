#include "controller/http/network_prober.h"

#include <algorithm>

#include <sys/resource.h>

#include "controller/http/connector.h"
#include "controller/http/message.h"
#include "controller/http/tunnel.h"

namespace ccmigrate::http {
namespace {

constexpr size_t kMostContexts = 64;
constexpr rlim_t kMostInFlight = 4096;
constexpr rlim_t kReservedDescriptors = 256;

size_t slotsForProbes() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min(files.rlim_cur - std::min(kReservedDescriptors, files.rlim_cur / 2),
                  kMostInFlight);
}

bool isRedirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// Clouds serve their machines' credentials at link-local addresses.
bool isOrdinary(const Ip& ip) { return !ip.isLinkLocal() && !ip.isUnspecified(); }

void requireWebScheme(const config::Url& url) {
  if (url.scheme != "https" && url.scheme != "http") throw Error("its scheme is not https or http");
}

Task<void> resolveInto(Resolver& resolver, std::string name, std::vector<Ip>& addresses) {
  addresses = co_await resolver.resolve(std::move(name));
}

Task<void> addAddressesOf(Resolver& resolver, std::string name, std::vector<Ip>& addresses) {
  try {
    const auto found = co_await resolver.resolve(std::move(name));
    addresses.insert(addresses.end(), found.begin(), found.end());
  } catch (const NetworkError&) {
    // A listed name that does not resolve allows nothing.
    co_return;
  }
}

}  // namespace

// One probe, from its URL through each redirect.
class NetworkProber::Visit {
 public:
  Visit(NetworkProber& prober, api::Probe probe)
      : prober_(prober),
        probe_(std::move(probe)),
        deadline_(prober.clock_.now() + probe_.timeout) {}
  ~Visit() {
    if (!holdsSlot_) return;
    ++prober_.freeSlots_;
    prober_.slotFreed_.notify();
  }

  Task<api::ProbeResult> run() {
    try {
      url_ = firstUrl();
      if (prober_.freeSlots_ == 0) co_await inTime(awaitSlot(), "waiting behind other probes");
      if (!holdsSlot_) co_await awaitSlot();
      for (bool again = true; again; ++redirects_) again = co_await visitUrl();
    } catch (const NetworkError& error) {
      result_.fault = error.fault;
      result_.detail = redirects_ == 0
                           ? error.what()
                           : fmt::format("after a redirect to {}: {}", url_.origin(), error.what());
    }
    result_.latency = probe_.timeout - timeLeft();
    co_return std::move(result_);
  }

 private:
  [[nodiscard]] Duration timeLeft() const { return deadline_ - prober_.clock_.now(); }

  Task<void> inTime(Task<void> task, const char* activity, Fault fault = Fault::Timeout) {
    const bool ended = co_await prober_.clock_.within(timeLeft(), std::move(task));
    if (ended) co_return;
    throw NetworkError(
        fault, fmt::format("timeout after {} while {}", formatDuration(probe_.timeout), activity));
  }

  Task<void> awaitSlot() {
    while (prober_.freeSlots_ == 0) co_await prober_.slotFreed_.wait();
    --prober_.freeSlots_;
    holdsSlot_ = true;
  }

  [[nodiscard]] config::Url firstUrl() const {
    try {
      auto url = config::Url::parse(probe_.url);
      if (url.scheme != "tcp") requireWebScheme(url);
      if (url.address.port == 0) throw Error("it has no port");
      return url;
    } catch (const Error& error) {
      throw NetworkError(Fault::NotAllowed, fmt::format("the URL is unfit: {}", error.what()));
    }
  }

  // Whether it led to another.
  Task<bool> visitUrl() {
    Destination to{.address = url_.address, .route = prober_.findRoute_(url_)};
    if (url_.scheme == "https") to.tls = prober_.contextFor(trust());
    co_await restrict(to);
    // Few proxies allow CONNECT to port 80. But one that is sent a URL resolves the name itself.
    to.stopAtProxy = url_.scheme == "http" && to.route.proxy && !to.mayDial &&
                     to.route.proxy->scheme != "socks5";
    const std::optional<config::Url> forwarder = to.stopAtProxy ? to.route.proxy : std::nullopt;

    const auto connection = co_await connect(prober_.resolver_, std::move(to), timeLeft());
    if (url_.scheme == "tcp") co_return false;
    if (url_.scheme == "https" && !result_.certificateExpiry) {
      const Certificates shown = connection->serverCertificates();
      if (!shown.empty()) result_.certificateExpiry = shown.front().notAfter();
    }
    location_.clear();
    co_await inTime(fetch(*connection, forwarder), "waiting for the answer");
    if (location_.empty()) {
      judge();
    } else {
      followRedirect();
    }
    co_return !location_.empty();
  }

  [[nodiscard]] Trust trust() const {
    if (!probe_.verifyCertificate) return {.verify = false};
    return {.caBundle = probe_.caBundle};
  }

  Task<void> restrict(Destination& to) {
    const auto listed = [&](const std::string& host) { return lowerCase(host) == to.address.host; };
    const bool anywhere = probe_.reach == api::Probe::Reach::Anywhere;
    if (anywhere && redirects_ == 0) co_return;
    if (anywhere || std::ranges::any_of(probe_.allowedHosts, listed)) {
      // Behind a proxy, names need not resolve here.
      if (!to.route.proxy || Ip::parse(to.address.host)) to.mayDial = isOrdinary;
      co_return;
    }
    std::vector<Ip> allowed;
    TaskGroup lookUps;
    for (const auto& host : probe_.allowedHosts) {
      lookUps.spawn(addAddressesOf(prober_.resolver_, host, allowed));
    }
    co_await inTime(lookUps.join(), "looking up the allowed hosts in DNS", Fault::Dns);
    to.mayDial = [allowed](const Ip& ip) { return isOrdinary(ip) && contains(allowed, ip); };
  }

  Task<void> fetch(Connection& connection, const std::optional<config::Url>& forwarder) {
    const std::string target =
        (forwarder ? url_.origin() : "") + (url_.target.starts_with('/') ? "" : "/") + url_.target;
    const std::string request = requestStart("GET", target, url_.authority()) +
                                (forwarder ? proxyAuthorization(*forwarder) : "") +
                                "Accept: */*\r\nConnection: close\r\n\r\n";
    co_await connection.write(request);
    MessageReader reader(connection, MessageReader::Kind::Response);
    const Head head = co_await reader.readHead();
    if (forwarder && head.status == 407) {
      throw NetworkError(Fault::Proxy,
                         fmt::format("the proxy {}: {}", forwarder->origin(),
                                     proxyRefusal(head.status, *forwarder, url_.address)));
    }
    result_.status = head.status;
    if (probe_.followRedirects && isRedirect(head.status)) {
      location_ = lookUp(head.fields, "location");
    }
    MessageReader::OnPiece onPiece = std::bind_front(&Visit::takePiece, this);
    if (location_.empty()) co_await reader.readBody(std::move(onPiece));
  }

  // Keeps the start of the body, and of the rest only what a match could still begin in.
  bool takePiece(std::string_view piece) {
    piece = piece.substr(0, kMostProbeBodyBytes - bodyBytes_);
    bodyBytes_ += piece.size();
    result_.body += piece.substr(0, kKeptProbeBodyBytes - result_.body.size());
    const std::string& wanted = probe_.bodyContains;
    window_ += piece;
    found_ = found_ || window_.find(wanted) != std::string::npos;
    window_.erase(0, window_.size() - std::min(window_.size(), wanted.size()));
    return bodyBytes_ < (found_ ? kKeptProbeBodyBytes : kMostProbeBodyBytes);
  }

  void followRedirect() {
    if (redirects_ == kMostRedirects) {
      throw NetworkError(Fault::Status, fmt::format("more than {} redirects", kMostRedirects));
    }
    try {
      config::Url next = url_.follow(location_);
      requireWebScheme(next);
      url_ = std::move(next);
    } catch (const Error& error) {
      throw NetworkError(Fault::Status, fmt::format("status {} with an unfit Location: {}",
                                                    statusText(result_.status), error.what()));
    }
  }

  void judge() const {
    if (result_.status < probe_.lowestStatus || result_.status > probe_.highestStatus) {
      throw NetworkError(Fault::Status, "status " + statusText(result_.status));
    }
    if (!found_ && !probe_.bodyContains.empty()) {
      throw NetworkError(Fault::Body, fmt::format("the body lacks \"{}\"",
                                                  printable(shorten(probe_.bodyContains, 100))));
    }
  }

  NetworkProber& prober_;
  api::Probe probe_;
  Instant deadline_;
  bool holdsSlot_ = false;
  config::Url url_;
  size_t redirects_ = 0;
  std::string location_;
  size_t bodyBytes_ = 0;
  std::string window_;
  bool found_ = false;
  api::ProbeResult result_;
};

NetworkProber::NetworkProber(FindRoute findRoute, Resolver resolver)
    : findRoute_(std::move(findRoute)),
      resolver_(std::move(resolver)),
      freeSlots_(slotsForProbes()) {}

Task<api::ProbeResult> NetworkProber::probe(api::Probe probe) {
  Visit visit(*this, std::move(probe));
  co_return co_await visit.run();
}

Task<std::vector<Ip>> NetworkProber::resolve(std::string name, Duration timeout) {
  std::vector<Ip> addresses;
  const bool ended = co_await clock_.within(timeout, resolveInto(resolver_, name, addresses));
  if (!ended) {
    throw Error("timeout after {} while looking up {} in DNS", formatDuration(timeout),
                printable(name));
  }
  co_return addresses;
}

Task<std::string> NetworkProber::serverCertificate(Ip ip, int port, std::string caBundle,
                                                   Duration timeout) {
  const config::Url url{.scheme = "https", .address = {ip.text(), port}};
  const Trust trust{.caBundle = std::move(caBundle), .systemRoots = false};
  Destination to{.address = url.address,
                 .route = findRoute_(url),
                 .tls = contextFor(trust),
                 .mayDial = isOrdinary};
  const auto connection = co_await connect(resolver_, std::move(to), timeout);
  Certificates shown = connection->serverCertificates();
  if (!shown.empty()) shown.erase(shown.begin() + 1, shown.end());
  if (!vouchesFor(Certificate::parseAll(trust.caBundle), shown, clock_.wallNow())) {
    throw Error("the certificate of {} is not signed directly by a trusted CA", url.address.text());
  }
  co_return shown.front().der();
}

std::shared_ptr<const TlsContext> NetworkProber::contextFor(const Trust& trust) {
  const auto known = std::ranges::find(contexts_, trust, &decltype(contexts_)::value_type::first);
  if (known != contexts_.end()) {
    contexts_.splice(contexts_.begin(), contexts_, known);
    return known->second;
  }
  try {
    const TlsContext::Options options{trust.caBundle, trust.systemRoots, trust.verify};
    contexts_.emplace_front(trust, std::make_shared<TlsContext>(options));
  } catch (const Error& error) {
    throw NetworkError(Fault::Tls, error.what());
  }
  if (contexts_.size() > kMostContexts) contexts_.pop_back();
  return contexts_.front().second;
}

}  // namespace ccmigrate::http
