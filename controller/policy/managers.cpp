#include "controller/policy/managers.h"

#include <array>

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A script passed to `sh -c` is one argument, so arguments are split again and unquoted.
Strings wordsOf(const Strings& arguments) {
  Strings words;
  for (std::string argument : arguments) {
    std::ranges::replace_if(
        argument, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
    std::erase_if(argument, [](char c) { return c == '"' || c == '\''; });
    for (const std::string_view word : split(argument, ' ')) {
      if (!word.empty() && word != "\\") words.emplace_back(word);
    }
  }
  return words;
}

// The image without its tag or digest.
std::string_view repositoryOf(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const size_t slash = image.rfind('/');
  return image.substr(0, image.find(':', slash == std::string_view::npos ? 0 : slash));
}

bool runsProgram(const api::Container& container, std::string_view program) {
  return container.name.ends_with(program) || repositoryOf(container.image).ends_with(program) ||
         (!container.arguments.empty() && container.arguments.front().ends_with(program));
}

bool isCcm(const api::Container& container) {
  // The other providers' programs all end in cloud-controller-manager.
  constexpr std::array kVSphereImages{"/cloud-provider-vsphere", "cloud-provider-vsphere/ccm",
                                      "cloud-provider-vsphere/cpi/release/manager"};
  // Operators that deploy a CCM are named after it.
  if (mentions(container.image, "-operator")) return false;
  return runsProgram(container, "cloud-controller-manager") ||
         std::ranges::any_of(kVSphereImages, [&](const char* image) {
           return repositoryOf(container.image).ends_with(image);
         });
}

bool isKcm(const api::Container& container) {
  return runsProgram(container, "kube-controller-manager");
}

std::optional<Manager> asManager(std::string_view kind, const api::Meta& meta,
                                 const api::PodSpec& pod, bool (*matches)(const api::Container&)) {
  const auto container = std::ranges::find_if(pod.containers, matches);
  if (container == pod.containers.end()) return std::nullopt;
  return Manager{std::string(kind), meta, pod, *container, Flags(container->arguments)};
}

void append(std::vector<Manager>& managers, std::optional<Manager> manager) {
  if (manager && !manager->meta.deleting) managers.push_back(std::move(*manager));
}

}  // namespace

Flags::Flags(const Strings& arguments) {
  const Strings words = wordsOf(arguments);
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("--")) continue;
    const size_t equals = words[i].find('=');
    std::string name = words[i].substr(2, equals - 2);
    std::ranges::replace(name, '_', '-');
    std::string value = "true";
    if (equals != std::string::npos) {
      value = words[i].substr(equals + 1);
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[i + 1];
    }
    // A list flag that is repeated adds up.
    const bool adds = (name == "controllers" || name == "feature-gates") && values_.contains(name);
    values_[name] = adds ? fmt::format("{},{}", values_[name], value) : value;
  }
}

std::optional<std::string> Flags::value(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

bool Flags::isOn(std::string_view name, bool byDefault) const {
  const auto given = value(name);
  // A switch takes a value only after "=", so any other word behind it leaves it on.
  return given ? !contains(std::array{"false", "f", "0"}, lowerCase(*given)) : byDefault;
}

bool Flags::runsController(std::string_view name) const {
  // From 1.28 each controller has a long name too.
  const std::string_view stem = name == "route"     ? "node-route"
                                : name == "service" ? "service-lb"
                                                    : name;
  const std::string longName = fmt::format("{}-controller", stem);
  const std::string list = value("controllers").value_or("*");
  bool star = false;
  for (std::string_view entry : split(list, ',')) {
    const bool off = entry.starts_with('-');
    if (off) entry.remove_prefix(1);
    if (entry == name || entry == longName) return !off;
    star = star || entry == "*";
  }
  return star;
}

std::string Manager::object() const { return fmt::format("{}/{}", lowerCase(kind), meta.key()); }

std::vector<Manager> kubeControllerManagers(const api::Snapshot& snapshot) {
  std::vector<Manager> managers;
  for (const auto* table : {&snapshot.openShiftKcmPods, &snapshot.staticPods}) {
    for (const auto& [key, pod] : table->objects) {
      append(managers, asManager("Pod", pod.meta, pod.spec, isKcm));
    }
  }
  return managers;
}

std::vector<Manager> cloudControllerManagers(const api::Snapshot& snapshot) {
  std::vector<Manager> managers;
  const auto collect = [&](std::string_view kind, const api::Workload& workload) {
    append(managers, asCloudControllerManager(kind, workload.meta, workload.pod));
  };
  for (const auto& [key, each] : snapshot.openShiftCcmDeployments.objects) {
    if (snapshot.deployments.find(key) == nullptr) collect("Deployment", each);
  }
  for (const auto& [key, each] : snapshot.deployments.objects) collect("Deployment", each);
  for (const auto& [key, each] : snapshot.daemonSets.objects) collect("DaemonSet", each);
  for (const auto& [key, pod] : snapshot.staticPods.objects) {
    append(managers, asCloudControllerManager("Pod", pod.meta, pod.spec));
  }
  return managers;
}

bool runsManager(const api::PodSpec& pod) {
  return std::ranges::any_of(pod.containers, isKcm) || std::ranges::any_of(pod.containers, isCcm);
}

std::optional<Manager> asCloudControllerManager(std::string_view kind, const api::Meta& meta,
                                                const api::PodSpec& pod) {
  return asManager(kind, meta, pod, isCcm);
}

}  // namespace ccmigrate::policy
