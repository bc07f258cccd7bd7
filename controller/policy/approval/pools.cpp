#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;
using api::Pool;

constexpr Duration kAskDnsAgain = 30s;

bool startsWithLabels(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && (name.size() == prefix.size() || name[prefix.size()] == '.');
}

std::string objectionTo(const std::string& address, const std::string& node, const Pool& pool) {
  if (const auto ip = Ip::parse(address)) {
    if (api::anyContains(pool.ranges, *ip)) return "";
    return fmt::format("outside the ranges of pool {}", pool.name);
  }
  if (!pool.dnsPattern.matches(address)) {
    return fmt::format("not matched by the dnsPattern of pool {}", pool.name);
  }
  if (pool.requireNodeNamePrefix && !startsWithLabels(address, node)) {
    return fmt::format("a name that does not start with the node's, {}", node);
  }
  return "";
}

void overrule(Verdict& result, const Rule& rule, std::string message) {
  if (result.action() != Action::Approve) return;
  result.rule = &rule;
  result.message = std::move(message);
}

// What is wrong with what `names` resolve to, or nothing.
std::string faultInDns(const Strings& names, const std::vector<Ip>& ips, const Pool& pool,
                       const Observations& observed) {
  std::vector<Ip> resolved;
  for (const std::string& name : names) {
    const Observations::Resolution& answer = observed.dns.at(name);
    if (answer.ips.empty()) return fmt::format("{} does not resolve: {}", name, answer.failure);
    for (const Ip& ip : answer.ips) {
      if (!api::anyContains(pool.ranges, ip)) {
        return fmt::format("{} resolves to {}, outside the ranges of pool {}", name, ip.text(),
                           pool.name);
      }
      resolved.push_back(ip);
    }
  }
  for (const Ip& ip : ips) {
    if (contains(resolved, ip)) continue;
    return fmt::format("{} is not in the DNS records of {}", ip.text(), joinSome(names));
  }
  return "";
}

void checkDns(Verdict& result, Strings names, const std::vector<Ip>& ips, const Pool& pool,
              const Observations* observed) {
  const auto answered = [&](const std::string& name) { return observed->dns.contains(name); };
  if (observed == nullptr || !std::ranges::all_of(names, answered)) {
    overrule(result, rules::kDnsMismatch, joinSome(names) + " has not been looked up");
    result.need = Verdict::Need::Dns;
    result.namesToResolve = std::move(names);
  } else if (std::string fault = faultInDns(names, ips, pool, *observed); !fault.empty()) {
    overrule(result, rules::kDnsMismatch, std::move(fault));
    result.recheckAfter = kAskDnsAgain;
  }
}

Verdict judgeIn(const Pool& pool, const Csr& csr, const ApprovalFacts& facts) {
  const api::Identity& identity = csr.request.get().identity;
  const std::string node = api::canonicalName(csr.requestingNode());
  Verdict result =
      verdict(rules::kPoolMember, "the node and every requested address fit pool {}", pool.name);
  result.owner = "pool " + pool.name;
  for (const IpRange& range : pool.ranges) result.ownerAddresses.push_back(range.text());

  Strings names;
  for (std::string& address : requestedAddresses(identity)) {
    if (!Ip::parse(address)) names.push_back(address);
    if (std::string objection = objectionTo(address, node, pool); !objection.empty()) {
      object(result, rules::kOutsidePool, std::move(address), std::move(objection));
      continue;
    }
    const std::string rival = rivalFor(address, node, nullptr, facts);
    acceptUncontested(result, std::move(address), "within " + result.owner, rival);
  }
  if (names.size() > pool.maxDnsNames) {
    overrule(result, rules::kOutsidePool,
             fmt::format("it asks for {}, and pool {} allows {}", countOf(names.size(), "DNS name"),
                         pool.name, pool.maxDnsNames));
  }
  if (const Duration asked = 1s * csr.expirationSeconds.value_or(0); asked > pool.maxExpiration) {
    overrule(result, rules::kOutsidePool,
             fmt::format("it asks for a lifetime of {}, and pool {} allows {}", formatAge(asked),
                         pool.name, formatAge(pool.maxExpiration)));
  }
  if (result.action() == Action::Approve && pool.resolveNames) {
    // Leaving out the names must not be a way around the check.
    if (names.empty()) names.push_back(node);
    checkDns(result, std::move(names), identity.ips, pool, facts.observed);
  }
  return result;
}

}  // namespace

std::optional<Verdict> judgeByPool(const Csr& csr, const ApprovalFacts& facts) {
  for (const Pool& pool : facts.settings.pools) {
    if (pool.nodePattern.matches(csr.requestingNode())) return judgeIn(pool, csr, facts);
  }
  return std::nullopt;
}

}  // namespace ccmigrate::policy
