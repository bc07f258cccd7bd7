#include "tests/fuzz/targets.h"

#include <stdexcept>

#include "config/kubeconfig.h"
#include "config/proxy.h"
#include "config/settings.h"
#include "controller/api/feed.h"
#include "controller/api/migration.h"
#include "controller/api/snapshot.h"
#include "controller/base/yaml.h"
#include "controller/cli/dump/layout.h"
#include "controller/cli/dump/objects.h"
#include "controller/kube/framing.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::testing {
namespace {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

template <class Splitter>
Strings cut(std::string_view input, size_t pieceSize) {
  Strings texts;
  Splitter splitter([&](std::string text) { texts.push_back(std::move(text)); });
  for (size_t at = 0; at < input.size(); at += pieceSize)
    splitter.feed(input.substr(at, pieceSize));
  return texts;
}

void framing(std::string_view input) {
  const size_t piece = input.size() % 7 + 1;
  const Strings items = cut<kube::ListSplitter>(input, piece);
  require(items == cut<kube::ListSplitter>(input, input.size()),
          "a list is cut the same in any pieces");
  require(cut<kube::LineSplitter>(input, piece) == cut<kube::LineSplitter>(input, input.size()),
          "a watch is cut the same in any pieces");
  for (const std::string& item : items) Json::parse(item, Json::TooDeep::ReadAsNull);
}

void yaml(std::string_view input) {
  for (const Document& document : parseDocuments(std::string(input), "input", Lines::Keep)) {
    const auto again = parseDocuments(toYaml(document.root), "output");
    require(again.size() == 1 && again[0].root.size() == document.root.size(),
            "what is written reads back in the same shape");
  }
}

void kubeconfig(std::string_view input) {
  const auto access =
      config::selectContext({config::KubeconfigFile::parse("/config", std::string(input))}, "");
  require(!access.server.address.host.empty(), "a cluster has a host");
  require(!access.insecure || !access.ca.given(), "a CA is never ignored");
}

void settings(std::string_view input) {
  const auto parsed = config::parseSettings(std::string(input), "input");
  require(parsed.approval.joinWindowAfter >= 0s, "no window is negative");
}

void noProxy(std::string_view input) {
  const size_t space = std::min(input.find(' '), input.size());
  const config::Url url = config::parseProxyUrl(input.substr(0, space));
  const std::string list(input.substr(space));
  const bool exempt = config::matchesNoProxy(list, url.address);
  require(config::matchesNoProxy(lowerCase(list), url.address) == exempt, "case does not count");
  require(!exempt || config::matchesNoProxy(list + ",more.test", url.address),
          "an entry only adds");
}

void address(std::string_view input) {
  const auto range = IpRange::parse(input);
  if (!range) throw Error("no address");
  require(IpRange::parse(range->text()) == range, "a range reads back");
  require(Ip::parse(range->address.text()) == range->address, "an address reads back");
  require(range->contains(range->address), "a range holds its own address");
}

void duration(std::string_view input) {
  using std::chrono::floor;
  if (const auto length = parseDuration(input)) {
    return require(
        parseDuration(formatDuration(*length)) == floor<std::chrono::milliseconds>(*length),
        "a duration reads back");
  }
  const auto time = parseTime(input);
  if (!time) throw Error("neither a duration nor a time");
  const auto again = parseTime(formatMicroTime(*time));
  require(again == floor<std::chrono::microseconds>(*time), "a time reads back");
}

template <class... T>
void fill(const cli::dump::Objects& objects, api::Table<T>&... tables) {
  const auto fillOne = [&]<class Object>(api::Table<Object>& table) {
    api::TableFeed<Object> feed(table);
    feed.beginList();
    for (const cli::dump::Batch& batch : objects.batches) {
      if (!batch.isOf(table.selection.resource)) continue;
      for (const JsonView object : select(batch, table.selection)) feed.stage(object);
    }
    feed.commitList();
  };
  (fillOne(tables), ...);
}

// From a dump's file, through the codecs, to every preflight rule.
void dump(std::string_view input) {
  cli::dump::placeOf(input.substr(0, input.find('\n')));
  api::Snapshot s;
  auto migrations = api::migrationTable();
  fill(cli::dump::parseObjects(std::string(input), "input"), s.nodes, s.openShiftMachines,
       s.clusterApiMachines, s.servingCsrs, s.apiService, s.services, s.clusterVersion,
       s.infrastructure, s.featureGate, s.pools, s.staticPods, s.deployments, s.daemonSets,
       s.volumes, s.disruptionBudgets, s.openShiftCloudConfig, migrations);
  for (const policy::Finding& finding : policy::runPreflight(s, {}).findings) {
    require(!finding.rule.empty() && !finding.message.empty(), "a finding says something");
  }
}

constexpr const char* kKubeconfig = R"(current-context: a
contexts: [{name: a, context: {cluster: a, user: a, namespace: n1}}]
clusters:
- name: a
  cluster: {server: "https://[::1]:6443/x", certificate-authority-data: YQ==, tls-server-name: b}
users:
- name: a
  user:
    tokenFile: token
    exec: {apiVersion: client.authentication.k8s.io/v1, command: ./a, interactiveMode: Never}
)";

constexpr const char* kDump = R"(# x/namespaces/a/core/pods.yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: a, annotations: {alpha.kubernetes.io/provided-node-ip: 192.0.2.9}}
  spec: {providerID: "openstack:///1"}
  status: {addresses: [{type: InternalIP, address: 192.0.2.1}], nodeInfo: {kubeletVersion: v1.24.3}}
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata: {name: a, namespace: m}
  status: {nodeRef: {name: a}, addresses: [{type: InternalIP, address: 192.0.2.2/24}]}
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version}
  status: {desired: {version: 4.11.2}, history: [{state: Completed}]}
- apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata: {name: cluster}
  status: {platformStatus: {type: OpenStack}, apiServerURL: "https://api.test:6443"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cloud-provider-config, namespace: openshift-config}
  data: {config: "[Global]\nsecret-name = a\nca-file = /a\n"}
)";

constexpr const char* kPlainDump = R"({"apiVersion": "apps/v1", "kind": "DaemonSet",
"metadata": {"name": "ccm", "namespace": "kube-system"}, "spec": {"template": {"spec": {"containers": [
{"image": "r.test/openstack-cloud-controller-manager:v1.24.1", "args": ["--controllers=*,-route", "--cloud-provider", "openstack"]}]}}}})";

}  // namespace

const std::vector<FuzzTarget>& fuzzTargets() {
  static const std::vector<FuzzTarget> targets{
      {"framing",
       {R"({"items":[{"a":"}\""},{"items":[{}]}],"kind":"List"})", "{}\n{\"a\":[1]}\n"},
       framing},
      {"yaml",
       {"a: &x {b: [0644, yes, 1_000, .5e3, ~]}\nc:\n  <<: *x\n  d: |\n    e\n---\n- !!str 1\n",
        R"({"a": [1.5, "\ud83d\ude00"]})"},
       yaml},
      {"kubeconfig", {kKubeconfig}, kubeconfig},
      {"settings",
       {"nodeClientCert: {disabled: true}\nproxy: {httpsProxy: 'http://a.test:1', noProxy: "
        "b.test}\n"},
       settings},
      {"no-proxy",
       {"https://u:p%40@a.b.test:8443 .B.test:8443,*.c.test",
        "[2001:db8::1] 2001:db8::/32,192.0.2.0/24"},
       noProxy},
      {"address", {"192.0.2.7/26", "2001:db8::a5/64", "::ffff:192.0.2.7"}, address},
      {"duration", {"1h30m0.25s", "2026-01-02T03:04:05.25+02:00"}, duration},
      {"dump", {kDump, kPlainDump}, dump}};
  return targets;
}

}  // namespace ccmigrate::testing
