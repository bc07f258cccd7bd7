#include <array>

#include "controller/base/error.h"
#include "controller/base/text.h"
#include "tests/demo/scenarios.h"

namespace {

using namespace ccmigrate;

struct Scenario {
  std::string_view name;
  void (*play)();
};
// The first is the default.
constexpr auto kScenarios = std::to_array<Scenario>({
    {"migration", demo::playMigration},
    {"guard", demo::playGuard},
});

const Scenario& findScenario(std::string_view name) {
  Strings names;
  for (const Scenario& scenario : kScenarios) {
    if (scenario.name == name) return scenario;
    names.emplace_back(scenario.name);
  }
  throw Error("there is no scenario \"{}\"; choose from: {}", printable(name), join(names));
}

}  // namespace

// Ctrl-C needs no handler: the servers and their files do not outlive this process.
int main(int count, char** arguments) {
  try {
    findScenario(count > 1 ? arguments[1] : kScenarios.front().name).play();
    return 0;
  } catch (const Error& error) {
    fmt::print(stderr, "demo: {}\n", error.what());
    return 1;
  }
}
