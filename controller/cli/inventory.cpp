#include <memory>

#include "controller/base/yaml.h"
#include "controller/cli/commands.h"
#include "controller/cli/machine_source.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"
#include "controller/kube/list.h"
#include "controller/policy/approval/index.h"

namespace ccmigrate::cli {
namespace {

constexpr std::string_view kPreamble =
    "# Each node reported these addresses itself, which proves nothing. Compare them\n"
    "# with your own records, then pass this file to `ccmigrate run --config`.\n";

struct InventoryOptions {
  MachineSource machines;
  bool all = false;
};

Strings addressesOf(const api::Node& node) {
  Strings addresses = policy::spellingsOf(node.addresses);
  std::erase_if(addresses, [&](const std::string& address) {
    if (api::Inventory::spell(address) == address) return false;
    printProgress(printable(fmt::format("warning: left out \"{}\" of node {}: it is no IP or name",
                                        shorten(address, 80), node.meta.name)));
    return true;
  });
  addresses.resize(std::min(addresses.size(), api::kMostSans));
  return addresses;
}

// An address that two entries have is approved for neither.
void warnOfShared(const std::map<std::string, Strings>& owners,
                  const api::ApprovalSettings& settings) {
  for (const auto& [address, nodes] : owners) {
    const auto ip = Ip::parse(address);
    if (nodes.size() < 2 || (ip && settings.isShared(*ip))) continue;
    printProgress(printable(fmt::format("warning: {} all report {}; leave it to one of them{}",
                                        joinSome(nodes), address,
                                        ip ? ", or add it to approval.sharedRanges" : "")));
  }
}

Json inventoryOf(const api::Snapshot& snapshot, const api::ApprovalSettings& settings) {
  const policy::MachineIndex machines(snapshot);
  Json inventory = Json::object();
  std::map<std::string, Strings> owners;
  size_t withMachine = 0;
  for (const auto& [name, node] : snapshot.nodes.objects) {
    if (!machines.ownersOf(name, snapshot).empty()) {
      ++withMachine;
    } else if (const Strings addresses = addressesOf(node); addresses.empty()) {
      printProgress(printable(fmt::format("warning: left out node {}: it has no address", name)));
    } else {
      inventory.addMember(name).assign(addresses);
      for (const std::string& address : addresses) owners[address].push_back(name);
    }
  }
  warnOfShared(owners, settings);
  if (withMachine > 0) {
    printProgress(fmt::format("Left out {} that a Machine vouches for; --all lists them too.",
                              countOf(withMachine, "node")));
  }
  return inventory;
}

Task<Exit> printInventory(Session& session, InventoryOptions options) {
  api::Snapshot snapshot;
  const MachineSource& source = options.machines;
  source.select(snapshot);
  TaskGroup lists;
  lists.spawn(kube::fetch(source.workload(session), snapshot.nodes));
  if (!options.all) {
    lists.spawn(kube::fetch(source.workload(session), snapshot.infrastructure));
    lists.spawn(kube::fetch(source.management(session), snapshot.openShiftMachines,
                            snapshot.clusterApiMachines));
  }
  co_await lists.join();
  if (!snapshot.nodes.complete()) throw Error("cannot list the Nodes: {}", snapshot.nodes.problem);

  const Json inventory = inventoryOf(snapshot, session.settings().get()->approval);
  const Json file = Json::object({{"approval", Json::object({{"inventory", inventory}})}});
  if (session.options().output == "json") {
    printLine(file.pretty());
  } else {
    print(kPreamble);
    print(toYaml(file));
  }
  co_return Exit::Yes;
}

}  // namespace

Command inventoryCommand() {
  auto options = std::make_shared<InventoryOptions>();
  Command command{.name = "inventory",
                  .summary = "Print a starting inventory of the hosts that have no Machine",
                  .details =
                      "It prints a settings file made from today's Nodes, for you to review.\n\n"
                      "Example:\n"
                      "  ccmigrate inventory > settings.yaml",
                  .options = {{"--all", "Also list the nodes that have a Machine", &options->all}},
                  .formats = {"yaml", "json"},
                  .run = [options](Session& session) { return printInventory(session, *options); }};
  std::ranges::move(options->machines.options(), std::back_inserter(command.options));
  return command;
}

}  // namespace ccmigrate::cli
