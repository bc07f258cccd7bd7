#include "controller/cli/apply/plan.h"

#include <array>
#include <tuple>

#include "controller/base/yaml/reader.h"
#include "controller/cli/apply/node_ports.h"

namespace ccmigrate::apply {
namespace {

// The API server's limit on a request.
constexpr size_t kMostObjectBytes = size_t{3} << 20;
constexpr std::string_view kRbac = "rbac.authorization.k8s.io";

constexpr std::array<std::pair<Stage, std::string_view>, 6> kStages{{
    {Stage::Foundations, " Namespace CustomResourceDefinition "},
    {Stage::Referents,
     " ServiceAccount Role ClusterRole ConfigMap PriorityClass RuntimeClass StorageClass"
     " IngressClass PersistentVolume ResourceQuota LimitRange NetworkPolicy PodDisruptionBudget"
     " PodSecurityPolicy SecurityContextConstraints "},
    {Stage::Bindings, " RoleBinding ClusterRoleBinding Secret PersistentVolumeClaim "},
    {Stage::Services, " Service "},
    {Stage::Workloads,
     " Pod ReplicationController ReplicaSet Deployment DaemonSet StatefulSet Job CronJob "},
    {Stage::Interceptors,
     " APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration"
     " MutatingAdmissionPolicyBinding ValidatingAdmissionPolicyBinding "},
}};

// Group, kind, namespace and name.
using Identity = std::tuple<std::string, std::string, std::string, std::string>;
using Index = std::map<Identity, size_t>;
// By group and kind.
using Crds = std::map<std::pair<std::string, std::string>, Json>;

Identity identityOf(const Result& result) {
  return {std::string(kube::groupOf(result.apiVersion)), result.kind, result.ns, result.name};
}

Stage stageOf(const Step& step) {
  const std::string_view ip = step.manifest.root["spec"]["clusterIP"].text();
  const bool asksForIp = step.is("", "Service") && !ip.empty() && ip != "None";
  if (asksForIp || !nodePortsOf(step.manifest.root).empty()) return Stage::Reservations;
  // A custom kind may have the name of a built-in one, as Azure's and Crossplane's Namespace do.
  const std::string_view group = kube::groupOf(step.result.apiVersion);
  if (contains(group, '.') && !group.ends_with(".k8s.io") && !group.ends_with(".openshift.io")) {
    return Stage::Others;
  }
  const std::string word = " " + step.result.kind + " ";
  for (const auto& [stage, kinds] : kStages) {
    if (kinds.find(word) != std::string_view::npos) return stage;
  }
  return Stage::Others;
}

bool isPathSegment(std::string_view text) {
  return !text.empty() && text != "." && text != ".." && !contains(text, '/');
}

bool isApiVersion(std::string_view text) {
  const auto parts = split(text, '/');
  return !parts.empty() && parts.size() <= 2 && std::ranges::all_of(parts, isPathSegment);
}

void checkIdentity(Step& step) {
  const Manifest& manifest = step.manifest;
  const JsonView metadata = manifest.root["metadata"];
  const auto fail = [&](std::string_view field, std::string_view cause) {
    step.result.fail(manifest.lineOfField(field), fmt::format("{} {}", field, cause));
  };
  if (!manifest.root.isObject()) {
    return step.result.fail(manifest.line, "not an object with apiVersion, kind and metadata");
  }
  if (manifest.kind() == "Kustomization" && manifest.apiVersion().starts_with("kustomize.config")) {
    return step.result.fail(manifest.line,
                            "render it first: kubectl kustomize FOLDER | ccmigrate apply -f -");
  }
  if (!isApiVersion(manifest.apiVersion()))
    fail("apiVersion", "must be given, as in v1 or apps/v1");
  if (manifest.kind().empty()) fail("kind", "must be given");
  if (!metadata["name"].exists() && metadata["generateName"].exists()) {
    fail("metadata.generateName", "would make a new object on each run; give metadata.name");
  } else if (manifest.name().empty()) {
    fail("metadata.name", "must be given, in quotes if it reads as a number or a boolean");
  } else if (!isPathSegment(manifest.name())) {
    fail("metadata.name", "may not be . or .., or hold a slash");
  }
  if (metadata["namespace"].exists() && !metadata["namespace"].isString()) {
    fail("metadata.namespace", "must be text; put it in quotes");
  }
}

// The server's own words for these faults would quote the value.
void checkSecretValues(Step& step) {
  for (const std::string_view part : {"data", "stringData"}) {
    for (const auto& [key, value] : step.manifest.root[part].members()) {
      const std::string field = fmt::format("{}[{}]", part, key);
      const int line = step.manifest.lineOf(fmt::format("/{}{}", part, yaml::pointerStep(key)));
      if (value.exists() && !value.isString()) {
        step.result.fail(line, field + " must be text; put it in quotes");
      } else if (part == "data" && !decodeBase64(value.text())) {
        step.result.fail(line, field + " is not base64; encode it, or move it to stringData");
      }
    }
  }
}

// The server moves stringData into data only after it has settled who owns what. So a key there
// would overwrite another manager's without a conflict, and stay when the file drops it.
void encodeStringData(Json& secret) {
  const JsonView data = secret["data"];
  if (!secret["stringData"].isObject() || (data.exists() && !data.isObject())) return;
  StringMap values = data.stringMap();
  for (const auto& [key, value] : secret["stringData"].members()) {
    values[std::string(key)] = encodeBase64(value.text());
  }
  secret.erase("stringData");
  secret.set("data", values);
}

// `kubectl get -o yaml` leaves these in. They would fail the request, at once or on the next run.
void dropServerFields(Manifest& manifest) {
  for (const char* key :
       {"resourceVersion", "uid", "creationTimestamp", "generation", "selfLink", "managedFields"}) {
    manifest.root.child("metadata").erase(key);
  }
}

std::optional<kube::ServedKind> kindOf(Step& step, const kube::Discovery& discovery,
                                       const Crds& crds) {
  Result& result = step.result;
  const auto crd = crds.find({std::string(kube::groupOf(result.apiVersion)), result.kind});
  std::string problem;
  if (crd != crds.end()) {
    const JsonView spec = crd->second;
    for (const JsonView version : spec["versions"].items()) {
      if (version["served"].boolean() == true &&
          result.apiVersion == spec["group"].string() + "/" + version["name"].string()) {
        return kube::ServedKind{result.apiVersion, result.kind, spec["names"]["plural"].string(),
                                spec["scope"].text() == "Namespaced"};
      }
    }
    problem = "its CRD among these files does not serve " + result.apiVersion;
  } else if (const auto* served = discovery.find(result.apiVersion, result.kind)) {
    return *served;
  } else if (const auto at = discovery.versions.find(result.apiVersion);
             at != discovery.versions.end()) {
    problem = at->second.problem;
  }
  if (step.manifest.optional) {
    result.change = Change::Skipped;
  } else {
    if (problem.empty()) problem = fmt::format("{} has no {}", result.apiVersion, result.kind);
    result.fail(step.manifest.lineOf("/kind"),
                fmt::format("unknown kind: {}; correct it, or add its CRD to the files", problem));
  }
  return std::nullopt;
}

void place(Step& step, const kube::ServedKind& kind, const Options& options) {
  Result& result = step.result;
  const int line = step.manifest.lineOf("/metadata/namespace");
  if (kind.namespaced) {
    if (result.ns.empty()) result.ns = options.ns;
    if (!isPathSegment(result.ns)) result.fail(line, "its namespace is not a valid name");
    if (options.onlyThatNamespace && result.ns != options.ns) {
      result.fail(line, fmt::format("its namespace is not {}, which -n gives", options.ns));
    }
    step.manifest.root.child("metadata").set("namespace", result.ns);
  } else {
    result.ns.clear();
    step.manifest.root.child("metadata").erase("namespace");
  }
  step.path = kind.path(result.ns, result.name);
}

Step stepFor(Manifest manifest) {
  Step step{.manifest = std::move(manifest)};
  const Manifest& from = step.manifest;
  step.result = {std::string(from.apiVersion()),
                 std::string(from.kind()),
                 std::string(from.ns()),
                 std::string(from.name()),
                 from.source,
                 from.line};
  step.stage = stageOf(step);
  checkIdentity(step);
  if (!step.open()) return step;
  dropServerFields(step.manifest);
  if (step.is("", "Secret")) {
    checkSecretValues(step);
    encodeStringData(step.manifest.root);
  }
  // A controller fills these in, so the customary `rules: []` would conflict on the second run.
  if (step.is(kRbac, "ClusterRole") && from.root["aggregationRule"].exists()) {
    step.manifest.root.erase("rules");
  }
  if (from.root.dump().size() > kMostObjectBytes) {
    step.result.fail(from.line, "larger than the API server's limit of 3 MiB");
  }
  return step;
}

void link(Step& step, const Index& index, const Crds& crds) {
  const auto find = [&](std::string_view group, std::string_view kind, std::string_view ns,
                        std::string_view name) {
    const auto found = index.find(Identity(group, kind, ns, name));
    return found == index.end() ? std::nullopt : std::optional(found->second);
  };
  const auto refer = [&](std::optional<size_t> other) {
    if (other) step.referents.push_back(*other);
  };
  const std::string& ns = step.result.ns;
  const std::string group(kube::groupOf(step.result.apiVersion));
  step.namespaceStep = find("", "Namespace", "", ns);
  if (const auto crd = crds.find({group, step.result.kind}); crd != crds.end()) {
    step.crdStep = find("apiextensions.k8s.io", "CustomResourceDefinition", "",
                        crd->second["names"]["plural"].string() + "." + group);
  }
  if (group == kRbac) {
    const JsonView role = step.manifest.root["roleRef"];
    const std::string_view kind = role["kind"].text();
    refer(find(kRbac, kind, kind == "Role" ? ns : "", role["name"].text()));
  } else if (step.is("", "Pod")) {
    const JsonView spec = step.manifest.root["spec"];
    const JsonView account =
        spec[spec["serviceAccountName"].exists() ? "serviceAccountName" : "serviceAccount"];
    refer(find("", "ServiceAccount", ns, account.exists() ? account.text() : "default"));
    refer(find("scheduling.k8s.io", "PriorityClass", "", spec["priorityClassName"].text()));
    refer(find("node.k8s.io", "RuntimeClass", "", spec["runtimeClassName"].text()));
  }
}

// What a write of ours can change. Other managers and the status move on by themselves.
Json ownPartOf(Json object, bool withStatus) {
  Json fields;
  for (const JsonView entry : object["metadata"]["managedFields"].items()) {
    if (entry["manager"].text() == "ccmigrate" && entry["operation"].text() == "Apply") {
      fields = Json(entry["fieldsV1"]);
    }
  }
  object.child("metadata").set("managedFields", fields);
  object.child("metadata").erase("resourceVersion");
  if (!withStatus) object.erase("status");
  return object;
}

}  // namespace

bool Step::is(std::string_view group, std::string_view kind) const {
  return result.kind == kind && kube::groupOf(result.apiVersion) == group;
}

bool Step::isCrd() const { return is("apiextensions.k8s.io", "CustomResourceDefinition"); }

Strings apiVersionsOf(const std::vector<Manifest>& manifests) {
  Strings versions;
  for (const Manifest& manifest : manifests) {
    if (isApiVersion(manifest.apiVersion())) versions.emplace_back(manifest.apiVersion());
  }
  return versions;
}

std::vector<Step> makePlan(std::vector<Manifest> manifests, const kube::Discovery& discovery,
                           const Options& options) {
  std::map<Stage, std::vector<Step>> stages;
  Crds crds;
  for (Manifest& manifest : manifests) {
    Step step = stepFor(std::move(manifest));
    if (const JsonView spec = step.manifest.root["spec"]; step.isCrd()) {
      crds[{spec["group"].string(), spec["names"]["kind"].string()}] = Json(spec);
    }
    stages[step.stage].push_back(std::move(step));
  }

  std::vector<Step> plan;
  Index index;
  for (auto& [stage, steps] : stages) {
    for (Step& step : steps) {
      if (const auto kind = step.open() ? kindOf(step, discovery, crds) : std::nullopt) {
        place(step, *kind, options);
      }
      const auto [entry, isFirst] = index.emplace(identityOf(step.result), plan.size());
      if (!isFirst && step.open()) {
        const Manifest& first = plan[entry->second].manifest;
        if (first.root == step.manifest.root) continue;
        step.result.fail(
            step.manifest.line,
            fmt::format("{}:{} defines it too, differently; keep one", first.source, first.line));
      }
      plan.push_back(std::move(step));
    }
  }
  for (Step& step : plan) link(step, index, crds);
  return plan;
}

bool changesNothing(const Manifest& manifest, JsonView live, JsonView dryRun) {
  const bool withStatus = manifest.root["status"].exists();
  return ownPartOf(live, withStatus) == ownPartOf(dryRun, withStatus);
}

}  // namespace ccmigrate::apply
