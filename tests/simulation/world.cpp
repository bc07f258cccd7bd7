#include "tests/simulation/world.h"

#include <fmt/core.h>

namespace ccmigrate::testing::simulation {

void World::note(std::string_view actor, std::string_view text) {
  if (!tracing || violation) return;
  trace.push_back(fmt::format("{:8.3f} {:<10} {}", toSeconds(clock.elapsed()), actor, text));
}

void World::violate(std::string_view invariant, std::string_view how) {
  if (violation) return;
  std::string text = fmt::format("{}: {}", invariant, how);
  note("VIOLATION", text);
  violation = std::move(text);
}

JsonView World::stored(const api::Resource& resource, const std::string& ns,
                       const std::string& name) {
  const auto& objects = server.objects(resource.fullName());
  const auto found = objects.find(ns + "/" + name);
  return found == objects.end() ? JsonView() : JsonView(*found->second);
}

std::vector<JsonView> World::stored(const api::Resource& resource) {
  std::vector<JsonView> views;
  for (const auto& [key, object] : server.objects(resource.fullName())) views.push_back(*object);
  return views;
}

}  // namespace ccmigrate::testing::simulation
