// Someone who knows nothing but what the migration's status says.

#include "controller/api/migration.h"
#include "controller/api/node.h"
#include "controller/api/workload.h"
#include "tests/support/kubeadm/world.h"

namespace ccmigrate::testing::kubeadm {
namespace {

bool says(std::string_view instructions, std::string_view text) {
  return instructions.find(text) != std::string_view::npos;
}

Strings edited(Strings arguments, std::string_view instructions) {
  for (std::string_view line : split(instructions, '\n')) {
    line = trim(line);
    const bool sets = line.starts_with("set ");
    if (!sets && !line.starts_with("remove ")) continue;
    const std::string flag(line.substr(line.find("--")));
    const auto nameOf = [](const std::string& each) { return each.substr(0, each.find('=')); };
    const auto old = std::ranges::find(arguments, nameOf(flag), nameOf);
    if (old == arguments.end()) {
      if (sets) arguments.push_back(flag);
    } else if (sets) {
      *old = flag;
    } else {
      arguments.erase(old);
    }
  }
  return arguments;
}

void editHosts(World& world, std::string_view instructions) {
  for (const std::string_view line : split(instructions, '\n')) {
    if (!trim(line).starts_with("kubectl -n kube-system create ")) continue;
    if (!world.commandsRun.emplace(line).second || !world.hooks.onCommand) continue;
    const auto words = split(trim(line), ' ');
    world.hooks.onCommand({words.begin(), words.end()});
  }
  // One host at a time.
  for (auto& [host, pod] : world.kcms) {
    pod.wanted = edited(pod.wanted, instructions);
    if (pod.running != pod.wanted) break;
  }
}

void restoreKubelets(World& world) {
  for (auto& [name, server] : world.servers) {
    if (!server.external) continue;
    world.api.patch(
        api::kNodes.path({}, name),
        Json::parse(R"({"metadata": {"annotations": {"ccmigrate.io/switched": null}}})"));
    server.external = false;
    std::erase(world.record.switched, name);
  }
}

void deployCcm(World& world, std::string_view instructions) {
  const std::string path = api::kDeployments.path("kube-system", kKubeadmCcm);
  if (says(instructions, "take -cloud-node out")) {
    if (world.api.find(path)) world.api.patch(path, ccmDeployment());
    return;
  }
  Strings arguments;
  for (const char* flag : {"--controllers=*,-cloud-node", "--enable-leader-migration"}) {
    if (says(instructions, flag)) arguments.emplace_back(flag);
  }
  world.api.ensure(api::kDeployments.path("kube-system"), ccmDeployment(arguments));
}

}  // namespace

void followInstructions(World& world) {
  if (world.faults.administratorAway) return;
  const auto migration = world.api.find(api::kCloudMigrations.path({}, api::kMigrationName));
  // A status from before the last change of the spec may ask for what is no longer wanted.
  if (!migration ||
      (*migration)["status"]["observedGeneration"] != (*migration)["metadata"]["generation"]) {
    return;
  }
  const JsonView progressing = conditionOf(*migration, api::kProgressing);
  const std::string_view reason = progressing["reason"].text();
  if (reason == "AwaitingAdministrator") editHosts(world, progressing["message"].text());
  if (says(progressing["message"].text(), "Restore their flags")) restoreKubelets(world);
  if (!world.shape.ccmByHand) return;
  if (reason == "AwaitingCcm") deployCcm(world, progressing["message"].text());
  if (says(conditionOf(*migration, api::kHeld)["message"].text(), "the CCM's manifests again")) {
    world.api.ensure(api::kDeployments.path("kube-system"), ccmDeployment());
  }
  if (reason == "AwaitingCcmRemoval") {
    world.api.remove(api::kDeployments.path("kube-system", kKubeadmCcm));
  }
}

}  // namespace ccmigrate::testing::kubeadm
