#include "tests/soak/churn.h"

#include "controller/api/machine.h"
#include "controller/api/node.h"

namespace ccmigrate::testing::soak {
namespace {

// Long enough for a waiting CSR to get its Event.
constexpr int kStepsUntilSecondAddress = 10;

Host hostOf(int number, int interfaces = 1) {
  // A cloud reuses its addresses too.
  return numberedHost(fmt::format("node-{}", number), number % 15'000, interfaces);
}

bool inClusterApi(int number) { return number % 2 == 1; }

std::string machinePath(int number) {
  const api::Resource& kind =
      inClusterApi(number) ? api::kClusterApiMachines : api::kOpenShiftMachines;
  return kind.path(kMachineNamespace, hostOf(number).name);
}

std::string csrName(std::string_view purpose, int number) {
  return fmt::format("{}-{}", purpose, number);
}

// Half are refused, and half wait for an address that never comes.
Subject wrongSubject(int number) {
  Subject subject = servingSubject(hostOf(number));
  subject.dnsNames.push_back(fmt::format("{}.{}.test", number % 4 < 2 ? "*" : "stray", number));
  return subject;
}

}  // namespace

void Churn::step() {
  provision(hosts_++);
  advance();
}

void Churn::finish() {
  while (steps_ < hosts_ + kHostsAtOnce) advance();
}

void Churn::advance() {
  const auto atAge = [this](int age, void (Churn::*stage)(int)) {
    if (const int number = steps_ - age; number >= 0 && number < hosts_) (this->*stage)(number);
  };
  atAge(1, &Churn::boot);
  atAge(kStepsUntilSecondAddress, &Churn::gainAddress);
  atAge(kHostsAtOnce, &Churn::retire);
  ++steps_;
}

void Churn::provision(int number) {
  const Host host = hostOf(number);
  addMachine(admin_, inClusterApi(number)
                         ? clusterApiMachineObject(host, {}, "v1beta2", kMachineNamespace)
                         : machineObject(host));
  addCsr(*bootstrapper_,
         csrObject(csrName("join", number), certificateRequest(clientSubject(host.name)),
                   api::kClientSigner));
}

// The serving CSR waits for the link, and then for the second address.
void Churn::boot(int number) {
  requireApproved(csrName("join", number));
  const Host host = hostOf(number, 2);
  const auto kubelet = plane_.as(nodeUser(host.name));
  addCsr(*kubelet, csrObject(csrName("serving", number), certificateRequest(servingSubject(host))));
  addCsr(*kubelet, csrObject(csrName("wrong", number), certificateRequest(wrongSubject(number))));
  addNode(admin_, hostOf(number));
}

void Churn::gainAddress(int number) {
  const Host host = hostOf(number, 2);
  const Json status = Json::object({{"addresses", addressList(host.addresses)}});
  admin_.patchStatus(api::kNodes.path({}, host.name), status);
  admin_.patchStatus(machinePath(number), status);
}

void Churn::retire(int number) {
  requireApproved(csrName("serving", number));
  if (const std::string wrong = csrName("wrong", number); csrState(admin_, wrong) != "Pending") {
    throw Error("CSR {} should have stayed pending", wrong);
  }
  ++leftPending_;
  for (const char* purpose : {"join", "serving", "wrong"}) {
    admin_.remove(api::kCsrs.path({}, csrName(purpose, number)));
  }
  admin_.remove(api::kNodes.path({}, hostOf(number).name));
  admin_.remove(machinePath(number));
}

void Churn::requireApproved(const std::string& csr) {
  if (!eventually([&] { return csrState(admin_, csr) == "Approved"; })) {
    throw Error("CSR {} was not approved", csr);
  }
  ++approved_;
}

}  // namespace ccmigrate::testing::soak
