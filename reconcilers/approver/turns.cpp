#include "reconcilers/approver/turns.h"

#include "controller/base/error.h"

namespace ccmigrate::reconcilers {

Turns::Turns(std::string name, Clock& clock, metrics::Registry& registry)
    : clock_(clock), queue_(std::move(name), clock, registry) {}

void Turns::add(const std::string& node, Ticket ticket) {
  due_.try_emplace({node, std::move(ticket)}, clock_.now());
  queue_.add(node);
}

Task<void> Turns::run(size_t workers, Serve serve) {
  serve_ = std::move(serve);
  return queue_.run(workers, std::bind_front(&Turns::takeTurn, this));
}

Task<runtime::Next> Turns::takeTurn(std::string node) {
  const auto first = [&] {
    const auto place = due_.lower_bound({node, {WallTime::max(), ""}});
    return place != due_.end() && place->first.first == node ? place : due_.end();
  };
  const auto place = first();
  if (place == due_.end()) co_return runtime::Next::done();
  auto taken = due_.extract(place);
  bool served = false;
  try {
    served = co_await serve_(taken.key().second.name, taken.mapped());
  } catch (const Error&) {
    due_.insert(std::move(taken));
    throw;
  }
  if (!served) {
    due_.insert(std::move(taken));
    co_return runtime::Next::retry();
  }
  if (first() != due_.end()) queue_.add(node);
  co_return runtime::Next::done();
}

}  // namespace ccmigrate::reconcilers
