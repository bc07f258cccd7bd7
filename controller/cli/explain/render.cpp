#include "controller/cli/explain/render.h"

#include <array>

#include <fmt/core.h>

#include "controller/cli/terminal.h"
#include "controller/policy/approval/approval.h"

namespace ccmigrate::cli {
namespace {

using api::Csr;
using policy::Action;
using policy::Verdict;

constexpr size_t kLabelWidth = 11;
constexpr size_t kWidestAddressColumn = 40;

std::string_view stateOf(const Csr& csr) {
  constexpr std::array kNames{"Pending", "Approved", "Denied", "Failed"};
  return kNames.at(static_cast<size_t>(csr.state));
}

std::string_view remedyFor(const Csr& csr, const Verdict& verdict) {
  if (csr.state != Csr::State::Pending) return "Nothing: it is decided already.";
  if (verdict.action() != Action::Approve) return verdict.rule->remedy;
  return "If it stays pending, check that `ccmigrate run` is running with the same settings, and "
         "read its log.";
}

std::string field(std::string_view label, std::string_view value) {
  std::string lines = wrapped(printable(value), kLabelWidth);
  lines.resize(std::max(lines.size(), kLabelWidth), ' ');
  lines.replace(0, label.size(), label);
  if (!lines.ends_with('\n')) lines += '\n';
  return lines;
}

std::string headline(const Csr& csr, const Verdict& verdict) {
  // In the order of policy::Action.
  constexpr std::array kStyles{Style::Green, Style::Yellow, Style::Red, Style::Dim};
  return fmt::format(
      "{:<{}}{} ({}){}\n", "Verdict:", kLabelWidth,
      styled(kStyles.at(static_cast<size_t>(verdict.action())), policy::nameOf(verdict.action())),
      verdict.reason(), csr.state == Csr::State::Pending ? "" : ", if it were still pending");
}

std::string addressTable(const Verdict& verdict) {
  std::vector<std::array<std::string, 3>> rows;
  Strings unrequested = verdict.ownerAddresses;
  for (const policy::AddressEvidence& each : verdict.requested) {
    const bool judged = !verdict.owner.empty() || each.address == verdict.address;
    const std::string mark = each.accepted ? styled(Style::Green, "ok") : styled(Style::Red, "NO");
    rows.push_back({judged ? mark : "  ", printable(each.address), printable(each.evidence)});
    std::erase(unrequested, each.address);
  }
  size_t width = 0;
  for (const auto& row : rows) {
    width = std::max(width, std::min(row[1].size(), kWidestAddressColumn));
  }
  std::string text = rows.empty() ? "" : "\nRequested addresses:\n";
  for (const auto& [mark, address, evidence] : rows) {
    text += fmt::format("  {}  {:<{}}  {}\n", mark, address, width, evidence);
  }
  if (!unrequested.empty()) {
    text += fmt::format("\n{} of {}:\n", rows.empty() ? "Addresses" : "Other addresses",
                        printable(verdict.owner));
    for (const std::string& address : unrequested) text += "      " + printable(address) + "\n";
  }
  return text;
}

}  // namespace

Json explanationAsJson(const Csr& csr, const Verdict& verdict) {
  Json addresses = Json::array();
  for (const policy::AddressEvidence& each : verdict.requested) {
    addresses.push(Json::object({{"address", printable(each.address)},
                                 {"accepted", each.accepted},
                                 {"evidence", each.evidence}}));
  }
  return Json::object({{"name", csr.meta.name},
                       {"state", stateOf(csr)},
                       {"requester", csr.username},
                       {"node", printable(policy::nodeOf(csr))},
                       {"verdict", policy::nameOf(verdict.action())},
                       {"reason", verdict.reason()},
                       {"message", printable(verdict.message)},
                       {"rule", verdict.rule->statement},
                       {"remedy", remedyFor(csr, verdict)},
                       {"addresses", addresses},
                       {"owner", verdict.owner},
                       {"ownerAddresses", verdict.ownerAddresses}});
}

std::string explanationAsText(const Csr& csr, const Verdict& verdict) {
  return field("CSR:", fmt::format("{} ({})", csr.meta.name, stateOf(csr))) +
         field("Requester:", csr.username) + headline(csr, verdict) +
         field("Because:", verdict.message) + field("Rule:", verdict.rule->statement) +
         addressTable(verdict) + "\n" + field("Remedy:", remedyFor(csr, verdict));
}

}  // namespace ccmigrate::cli
