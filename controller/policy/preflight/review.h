#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "controller/policy/approval/index.h"
#include "controller/policy/preflight.h"
#include "controller/policy/preflight/cloud_config.h"

// What a preflight rule is written against.
namespace ccmigrate::policy::preflight {

struct Host {
  const api::Node& node;
  // Null unless one is linked to the node.
  const api::Machine* machine = nullptr;

  [[nodiscard]] std::string object() const { return "node/" + node.meta.name; }
};

// The snapshot, and what several rules would each derive from it.
struct Facts {
  Facts(const api::Snapshot& snapshot, const PreflightInputs& given);

  const api::Snapshot& cluster;
  const PreflightInputs& inputs;
  Platform platform;
  SwitchBy switchBy;
  ApprovalIndex index;
  // Without the nodes that are being deleted.
  std::vector<Host> hosts;
  std::vector<Manager> kcms;
  // The planned ones, else those that run.
  std::vector<Manager> ccms;
  std::vector<CloudConfig> cloudConfigs;
};

// What one rule makes of the facts. It has passed unless it says otherwise.
class Review {
 public:
  explicit Review(std::string_view rule) : outcome_{.rule = std::string(rule)} {}

  // Whether there is something to judge in each table. Unless all are complete, the rule has not
  // been checked in full, whatever it finds.
  template <class... Tables>
  bool sees(const Tables&... tables) {
    return (static_cast<int>(seesTable(tables)) & ...) != 0;
  }
  void cannotCheck(std::string reason);
  void doesNotApply(std::string reason);
  // The rule's id is filled in.
  void report(Finding finding);

  [[nodiscard]] const RuleOutcome& outcome() const { return outcome_; }
  [[nodiscard]] std::vector<Finding>& findings() { return findings_; }

 private:
  bool seesTable(const api::TableState& table);

  RuleOutcome outcome_;
  std::vector<Finding> findings_;
};

struct Rule {
  std::string_view id;
  // These three make docs/rules.md, and `harm` heads the rule's findings.
  std::string_view harm;
  std::string_view detects;
  std::string_view severity;
  void (*check)(const Facts&, Review&);
};

// Each is defined in the file of its name, beside its rules.
std::span<const Rule> switchRules();
std::span<const Rule> addressRules();
std::span<const Rule> csrRules();
std::span<const Rule> bootstrapRules();
std::span<const Rule> nodeRules();
std::span<const Rule> managerRules();
std::span<const Rule> cloudRules();
std::span<const Rule> workloadRules();

const std::vector<Rule>& allRules();
const Rule* findRule(std::string_view id);

// Whether the cluster has, or may have, a cloud provider. If not, the rule does not apply.
bool hasProvider(const Facts& facts, Review& review);
// Whether the cluster is known to be on one of these.
bool runsOn(std::initializer_list<Cloud> clouds, const Facts& facts, Review& review);
// Whether there are Nodes of a cloud to judge.
bool seesNodes(const Facts& facts, Review& review);
// The hosts that have a Machine. Those without one are noted as not checked.
std::vector<Host> hostsWithMachines(const Facts& facts, Review& review);

// Whether there is a CCM to judge.
bool seesCcm(const Facts& facts, Review& review);
// Whether OpenShift's operator writes the CCM, so that nobody else can change it.
bool operatorOwnsCcm(const Facts& facts);

// One word of a command, on one line whatever the cluster calls things.
std::string word(std::string_view text);
// "oc -n NS edit KIND/NAME", with the platform's client.
std::string commandOn(const Facts& facts, std::string_view verb, std::string_view kind,
                      const api::Meta& meta, std::string_view rest = {});
// On OpenShift.
std::string editCloudConfig(const Facts& facts);
Strings textsOf(const std::vector<Ip>& ips);

}  // namespace ccmigrate::policy::preflight
