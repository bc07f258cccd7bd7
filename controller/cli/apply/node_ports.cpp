#include "controller/cli/apply/node_ports.h"

namespace ccmigrate::apply {
namespace {

std::vector<NodePort> portsOfSpec(JsonView spec) {
  std::vector<NodePort> ports;
  for (size_t i = 0; i < spec["ports"].size(); ++i) {
    if (const int64_t number = spec["ports"].at(i)["nodePort"].integer().value_or(0)) {
      ports.push_back({number, fmt::format("/spec/ports/{}/nodePort", i)});
    }
  }
  if (const int64_t number = spec["healthCheckNodePort"].integer().value_or(0)) {
    ports.push_back({number, "/spec/healthCheckNodePort"});
  }
  return ports;
}

}  // namespace

std::vector<NodePort> nodePortsOf(JsonView object) {
  if (object["kind"].text() != "Service" || object["apiVersion"].text() != "v1") return {};
  return portsOfSpec(object["spec"]);
}

Task<std::optional<PortHolders>> listPortHolders(kube::Client& client) {
  PortHolders holders;
  std::string next;
  do {
    http::Request request{.target = "/api/v1/services?limit=500&continue=" + urlComponent(next)};
    http::Response response = co_await client.send(std::move(request));
    if (!response.ok()) co_return std::nullopt;
    const Json page = Json::parse(std::move(response.body));
    for (const JsonView service : page["items"].items()) {
      const JsonView meta = service["metadata"];
      const std::string holder = labelOf("Service", meta["namespace"].text(), meta["name"].text());
      for (const NodePort& port : portsOfSpec(service["spec"])) holders[port.number] = holder;
    }
    next = page["metadata"]["continue"].string();
  } while (!next.empty());
  co_return holders;
}

void claimNodePorts(Step& step, PortHolders& holders) {
  const std::string label = step.result.label();
  for (const auto& [number, pointer] : nodePortsOf(step.manifest.root)) {
    if (number < 0 || number > 65535) {
      step.result.fail(step.manifest.lineOf(pointer),
                       fmt::format("node port {} is above 65535 or below 1", number));
    }
    const std::string& holder = holders.emplace(number, label).first->second;
    if (holder == label) continue;
    step.result.fail(
        step.manifest.lineOf(pointer),
        fmt::format("node port {} is taken by {}; choose another, or free it there first", number,
                    holder));
  }
}

}  // namespace ccmigrate::apply
