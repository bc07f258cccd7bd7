#include "controller/cli/migration/remote.h"

#include <array>

#include <unistd.h>

#include "controller/base/file.h"
#include "controller/base/spelling.h"
#include "controller/cli/migration/view.h"
#include "controller/cli/operator.h"
#include "controller/cli/signals.h"
#include "controller/cli/terminal.h"
#include "controller/kube/list.h"
#include "controller/policy/migration/driver.h"
#include "controller/policy/migration/ids.h"
#include "controller/policy/migration/pools.h"
#include "controller/policy/preflight/review.h"

namespace ccmigrate::cli {
namespace {

using api::CloudMigration;
using Done = std::function<bool(const CloudMigration*)>;

// The API's own limit.
constexpr size_t kMostManagerBytes = 128;
constexpr int kMostConflicts = 20;

std::string migrationPath() { return api::kCloudMigrations.path({}, api::kMigrationName); }

StoredMigration stored(Json json) {
  auto migration = api::decodeObject<CloudMigration>(json);
  return {std::move(migration), std::move(json)};
}

// Kubernetes says from 1.28 on, and OpenShift before that. A name is not worth waiting for, and
// OpenShift's API for it fails in the very outage that a migration is held for.
Task<std::string> clusterUser(Session& session) {
  const Json review =
      Json::object({{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "SelfSubjectReview"}});
  http::Request request{.method = "POST",
                        .target = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                        .body = review.dump(),
                        .timeout = 2s};
  try {
    http::Response response = co_await session.client().send(std::move(request));
    if (response.ok())
      co_return Json::parse(response.body)["status"]["userInfo"]["username"].string();
    request = {.target = "/apis/user.openshift.io/v1/users/~", .timeout = 2s};
    response = co_await session.client().send(std::move(request));
    co_return response.ok() ? Json::parse(response.body)["metadata"]["name"].string() : "";
  } catch (const Error&) {
    co_return "";
  }
}

// Prints what happens, and what is waited for.
class Narrator {
 public:
  void tellHistory(const api::MigrationStatus& status) {
    const int64_t total = status.historyDropped + std::ssize(status.history);
    const int64_t fresh =
        std::clamp<int64_t>(total - told_.value_or(total), 0, std::ssize(status.history));
    for (auto entry = status.history.end() - fresh; entry != status.history.end(); ++entry) {
      printProgress(describeEntry(*entry));
    }
    told_ = total;
  }

  // Instructions at once, and any other wait only if it lasts.
  void tellWait(const api::MigrationStatus& status, Instant now) {
    const api::Condition* progressing = findCondition(status.conditions, api::kProgressing);
    if (progressing == nullptr) return;
    if (std::exchange(wait_, progressing->message) != progressing->message) waitSince_ = now;
    // A wait for permission is what this command ends.
    if (wait_.empty() || progressing->reason == policy::kAwaitingStep || !status.holds.empty()) {
      return;
    }
    if (progressing->reason != policy::kAwaitingAdministrator && now - waitSince_ < 1s) return;
    if (std::exchange(waitTold_, wait_) != wait_) printProgress(paragraph(wait_, 10));
  }

 private:
  std::optional<int64_t> told_;
  std::string wait_;
  Instant waitSince_;
  std::string waitTold_;
};

Task<void> follow(Session& session, runtime::Caches& caches, Done done, bool& finished) {
  auto table = api::migrationTable();
  Signal changed;
  const Subscription watch = caches.watch(
      table, [&](const auto*, const auto*) { changed.notify(); }, [&] { changed.notify(); });
  Narrator narrator;
  for (;;) {
    if (table.availability == api::Availability::Forbidden) {
      throw Error("cannot watch the CloudMigration: {}", table.problem);
    }
    if (table.complete()) {
      const CloudMigration* migration = table.one();
      if (migration != nullptr) narrator.tellHistory(migration->status);
      if (done(migration)) break;
      if (migration != nullptr) narrator.tellWait(migration->status, session.clock().now());
    }
    co_await race(changed.wait(), session.clock().sleep(1s));
  }
  finished = true;
}

Task<void> followUntilInterrupted(Session& session, runtime::Caches& caches, Done done,
                                  bool& finished) {
  co_await race(follow(session, caches, std::move(done), finished), untilInterrupted());
}

Task<void> showNone(Session& session) {
  api::Snapshot snapshot;
  co_await kube::fetch(session.client(), snapshot.pools);
  const Strings paused = policy::poolsPausedByUs(snapshot);
  const std::string text = paragraph(
      paused.empty() ? "There is no migration. `ccmigrate check` says whether the cluster is ready "
                       "for one, and `ccmigrate start` begins it."
                     : "There is no migration. " + policy::pauseWarning(paused));
  session.options().output == "json" ? printProgress(text) : printLine(text);
}

Task<void> readMigration(Session& session, std::optional<StoredMigration>& migration) {
  migration = co_await findMigration(session);
}

}  // namespace

Task<std::optional<StoredMigration>> findMigration(Session& session) {
  std::optional<Json> json = co_await session.client().get(migrationPath());
  if (!json) co_return std::nullopt;
  co_return stored(std::move(*json));
}

Task<StoredMigration> requireMigration(Session& session) {
  std::optional<StoredMigration> migration = co_await findMigration(session);
  if (!migration) throw Error("there is no migration; `ccmigrate start` begins one");
  co_return std::move(*migration);
}

Task<std::string> signature(Session& session) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string login = environmentVariable("USER");
  const std::string local = login.empty() ? host.data() : fmt::format("{}@{}", login, host.data());
  const std::string user = co_await clusterUser(session);
  const std::string who = user.empty() ? local : fmt::format("{} ({})", user, local);
  co_return "?fieldManager=" + urlComponent(shorten(printable(who), kMostManagerBytes));
}

Task<StoredMigration> changeSpec(Session& session,
                                 std::function<Json(const StoredMigration&)> change) {
  const std::string query = co_await signature(session);
  for (int conflicts = 0;; ++conflicts) {
    StoredMigration migration = co_await requireMigration(session);
    const Json spec = change(migration);
    if (!spec.exists()) co_return migration;
    auto write = runtime::Write::guardedPatch(api::kCloudMigrations, migration.meta,
                                              Json::object({{"spec", spec}}), query);
    const runtime::WriteResult result = co_await session.writer().write(std::move(write));
    if (result.outcome == runtime::WriteResult::Outcome::Conflict && conflicts < kMostConflicts) {
      continue;
    }
    result.require("change the CloudMigration");
    co_return stored(result.object());
  }
}

void checkAcceptId(const std::string& id) {
  const std::string kind = id.substr(0, id.find(':'));
  if (id == policy::kNodeStuck) throw Error("{}", policy::kNodeStuckNeedsName);
  constexpr std::array kSelected{"route:route", "route:ingress", "route:httproute",
                                 "route:service"};
  if (id.starts_with("route:") && !contains(kSelected, id.substr(0, id.find('/')))) {
    throw Error("{} cannot be accepted: only a route that the selector chose can", printable(id));
  }
  Strings kinds(policy::kAcceptableKinds.begin(), policy::kAcceptableKinds.end());
  for (const auto& rule : policy::preflight::allRules()) kinds.emplace_back(rule.id);
  if (contains(kinds, kind)) return;
  const std::string hint = suggestion(kind, kinds);
  throw Error("\"{}\" is not an id that can be accepted{}", printable(id),
              hint.empty() ? "; each finding shows its id" : hint);
}

Strings withIds(Strings accepted, const Strings& ids) {
  for (const std::string& id : ids) {
    if (!contains(accepted, id)) accepted.push_back(id);
  }
  return accepted;
}

bool confirmGate(Session& session, std::string_view switchesByItself) {
  std::string warning =
      "This turns OpenShift's feature gate ExternalCloudProvider on, and then reboots every node. "
      "The gate cannot be turned off again. It makes the cluster unsupported and blocks minor "
      "upgrades for good.";
  if (!switchesByItself.empty()) {
    warning += fmt::format(" The supported way is to upgrade to {}, which switches by itself.",
                           switchesByItself);
  }
  if (confirm(warning, session.options().yes)) return true;
  printProgress("Nothing was changed.");
  return false;
}

Task<bool> driveUntil(Session& session, Done done) {
  Operator instance(session, {});
  bool finished = false;
  co_await instance.runUntil(
      followUntilInterrupted(session, instance.caches(), std::move(done), finished));
  co_return finished;
}

Task<Exit> showMigration(Session& session) {
  std::optional<StoredMigration> migration;
  auto lease = leaseTable();
  const bool json = session.options().output == "json";
  TaskGroup reads;
  reads.spawn(readMigration(session, migration));
  if (!json) reads.spawn(kube::fetch(session.client(), lease));
  co_await reads.join();
  if (!migration) {
    co_await showNone(session);
    co_return Exit::No;
  }
  printLine(json ? migration->json.pretty()
                 : renderStatus(*migration, {lease.one(), session.clock().wallNow()}));
  co_return migration->status.held() ? Exit::No : Exit::Yes;
}

}  // namespace ccmigrate::cli
