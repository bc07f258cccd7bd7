#pragma once

#include <array>
#include <memory>
#include <vector>

#include "controller/api/snapshot.h"
#include "controller/base/task.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::api {
class Feed;
}
namespace ccmigrate::config {
struct Settings;
}
namespace ccmigrate::kube {
class Client;
}

namespace ccmigrate::reconcilers {

// Pods and Services are many, so tables are read in two rounds: what the first shows of the cluster
// decides which others any rule will look at.
enum class Round { First, Second, Either };
inline constexpr std::array kRounds{Round::First, Round::Second};

// The tables of `snapshot` that the preflight reads in that round, apart from those that are filled
// already.
std::vector<std::unique_ptr<api::Feed>> preflightFeeds(api::Snapshot& snapshot, Round round);

// Lists all that the rules need into a fresh snapshot. A table that cannot be read says so itself,
// and its rules are then not checked. Throws Error when the cluster does not answer for its Nodes.
Task<void> fetchPreflightFacts(kube::Client& client, api::Snapshot& snapshot);

// With what the settings say of approval, which the rehearsal of CSRs needs.
policy::PreflightInputs preflightInputs(const config::Settings& settings, WallTime now);

}  // namespace ccmigrate::reconcilers
