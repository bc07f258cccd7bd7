#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "controller/api/migration.h"
#include "tests/support/fake_clock.h"
#include "tests/support/memory/server.h"
#include "tests/support/openshift/routes.h"

namespace ccmigrate::testing::simulation {

// Something that goes wrong, or that somebody does, for a while.
struct Trouble {
  // What ccmigrate must not do while it lasts.
  enum class Bars { Nothing, TheSwitch, Releases, Both };

  std::string name;
  Bars bars = Bars::Nothing;
  std::function<void()> end;
  // For a trouble that other events can end early.
  std::function<bool()> lasts;
  Instant since;
  Instant until;
};

// All that one seed's actors share. Nothing else varies between two runs of a seed.
struct World {
  explicit World(uint64_t seed, bool traced) : random(seed), tracing(traced) {}

  bool chance(uint64_t percent) { return random.below(100) < percent; }
  template <class T>
  const T& oneOf(const std::vector<T>& choices) {
    return choices.at(random.below(choices.size()));
  }

  void note(std::string_view actor, std::string_view text);
  // The first one ends the run.
  void violate(std::string_view invariant, std::string_view how);

  // The server's own copies, without the cost of a request.
  [[nodiscard]] JsonView stored(const api::Resource& resource, const std::string& ns,
                                const std::string& name);
  [[nodiscard]] std::vector<JsonView> stored(const api::Resource& resource);
  [[nodiscard]] JsonView migration() {
    return stored(api::kCloudMigrations, "", api::kMigrationName);
  }

  FakeClock clock;
  SeededRandom random;
  MemoryServer server{clock};
  Routes routes;
  std::list<Trouble> troubles;
  // Processes and networks fail only until then.
  Instant calmFrom;

  bool tracing;
  Strings trace;
  std::optional<std::string> violation;
};

}  // namespace ccmigrate::testing::simulation
