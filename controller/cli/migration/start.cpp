#include <memory>

#include "controller/api/selector.h"
#include "controller/cli/commands.h"
#include "controller/cli/migration/ccm/deployment.h"
#include "controller/cli/migration/probe_options.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/migration/view.h"
#include "controller/cli/terminal.h"
#include "controller/kube/list.h"
#include "controller/policy/migration/machine.h"
#include "controller/policy/preflight.h"
#include "reconcilers/migration.h"

namespace ccmigrate::cli {
namespace {

using Outcome = runtime::WriteResult::Outcome;

constexpr Duration kTimeToServeCrd = 30s;

// What is not given keeps its default, or its value in a migration that exists.
struct StartOptions {
  bool step = false;
  bool automatic = false;
  std::string driver;
  std::optional<Duration> soak;
  std::optional<Duration> settle;
  std::optional<Duration> deadline;
  std::string batchSize;
  Strings accept;
  ProbeOptions probes;
  Strings removedProbes;
  // A list, so that an empty selector can be told from none.
  Strings selector;
  Strings ccm;
};

// By its URL, or by what a hold calls it.
bool isProbe(const api::UserProbe& probe, std::string_view text) {
  text = trim(text);
  return text == probe.url ||
         text == (probe.name.empty() ? api::withoutQuery(probe.url) : probe.name);
}

void requireProbes(const Strings& names, const api::HealthSpec& health) {
  for (const std::string& name : names) {
    if (std::ranges::none_of(health.probes,
                             [&](const auto& probe) { return isProbe(probe, name); })) {
      throw Error("the migration has no probe {}; `ccmigrate status` shows those that it has",
                  printable(api::withoutQuery(name)));
    }
  }
}

Json batchSizeOf(const std::string& text) {
  const auto size = api::CountOrPercent::parse(trim(text));
  if (!size || size->value == 0) {
    throw Error("--batch-size takes a count from 1 or a percentage such as 10%, not \"{}\"",
                printable(text));
  }
  return size->percent ? Json(size->text()) : Json(size->value);
}

// The fields that the flags set in `health`, as a merge patch.
Json healthOf(const StartOptions& options, api::HealthSpec health) {
  for (const std::string& removed : options.removedProbes) {
    std::erase_if(health.probes,
                  [&](const api::UserProbe& probe) { return isProbe(probe, removed); });
  }
  options.probes.addTo(health);
  if (!options.selector.empty()) health.selector = api::parseSelector(join(options.selector, ","));
  validate(health);

  Json json = Json::object();
  if (!options.probes.urls.empty() || !options.removedProbes.empty()) {
    json.set("probes", encode(health)["probes"]);
  }
  if (!options.selector.empty()) {
    json.set("selector",
             Json::object({{"matchLabels", nullptr},
                           {"matchExpressions", encode(health.selector)["matchExpressions"]}}));
  }
  return json;
}

// The fields that the flags set in `spec`. Throws Error on a wrong flag.
Json specOf(const StartOptions& options, const api::MigrationSpec& spec) {
  if (options.step && options.automatic) throw Error("--step and --auto exclude each other");
  Json json = Json::object();
  if (options.step || options.automatic) json.set("mode", options.step ? "Step" : "Auto");
  if (!options.driver.empty()) json.set("driver", options.driver);
  if (options.soak) json.set("soak", formatDuration(*options.soak));
  if (options.settle) json.set("settle", formatDuration(*options.settle));
  if (options.deadline) json.set("deadline", formatDuration(*options.deadline));
  if (!options.batchSize.empty()) json.set("batchSize", batchSizeOf(options.batchSize));
  for (const std::string& id : options.accept) checkAcceptId(id);
  if (!options.accept.empty()) json.set("accept", withIds(spec.accept, options.accept));
  if (const Json health = healthOf(options, spec.health); health.size() > 0)
    json.set("health", health);
  return json;
}

// Adds the consent to `options` where the gate will be turned on. False when it is refused.
Task<bool> askConsent(Session& session, StartOptions& options,
                      const api::CloudMigration* existing) {
  if (options.driver == "Kubernetes" ||
      (existing != nullptr && !existing->spec.abort &&
       contains(existing->spec.accept, policy::kGateForfeitsUpgrades))) {
    co_return true;
  }
  api::Snapshot snapshot;
  co_await kube::fetch(session.client(), snapshot.clusterVersion, snapshot.infrastructure,
                       snapshot.featureGate);
  const policy::Platform platform = policy::describePlatform(snapshot);
  if (platform.gateOn || platform.gateEffect != policy::GateEffect::Switches) co_return true;
  options.accept.emplace_back(policy::kGateForfeitsUpgrades);
  co_return confirmGate(session, "OpenShift " + platform.externalFrom->text());
}

Task<void> create(Session& session, Json spec) {
  const std::string query = co_await signature(session);
  const auto write =
      runtime::Write::create(api::kCloudMigrations.path() + query, api::newMigration(spec));
  runtime::WriteResult result = co_await session.writer().write(write);
  if (result.outcome == Outcome::NotFound) {
    const runtime::WriteResult crd =
        co_await session.writer().write(reconcilers::createMigrationCrd());
    if (crd.outcome != Outcome::Conflict) crd.require("create the CRD of CloudMigration");
  }
  const Instant limit = session.clock().now() + kTimeToServeCrd;
  while (result.outcome == Outcome::NotFound && session.clock().now() < limit) {
    co_await session.clock().sleep(100ms);
    result = co_await session.writer().write(write);
  }
  result.require("create the CloudMigration");
}

Task<void> update(Session& session, StartOptions options) {
  std::function<Json(const StoredMigration&)> change = [&](const StoredMigration& migration) {
    Json spec = specOf(options, migration.spec);
    if (migration.spec.abort) {
      // A step that was allowed before the abort is not allowed now.
      spec.set("allow", nullptr);
      spec.set("abort", false);
      spec.set("paused", false);
    }
    return spec;
  };
  co_await changeSpec(session, change);
}

Task<Exit> start(Session& session, StartOptions options) {
  // A wrong flag is reported before anything is asked or changed.
  if (!options.probes.caFile.empty() && options.probes.urls.empty()) {
    throw Error("--probe-ca needs the --probe that it is for");
  }
  options.probes.readTrust();
  const api::MigrationSpec defaults;
  specOf(options, defaults);
  std::optional<ccm::Source> source;
  if (!options.ccm.empty()) source = ccm::readSource(session, options.ccm);
  const auto say = [&](std::string_view text) { printProgress(paragraph(text) + "\n"); };
  std::optional<StoredMigration> existing = co_await findMigration(session);
  if (existing && existing->meta.deleting) {
    say("The last migration is being deleted; winding it down first.");
    std::function<bool(const api::CloudMigration*)> gone =
        [](const api::CloudMigration* migration) {
          return migration == nullptr || !migration->status.holds.empty();
        };
    co_await driveUntil(session, gone);
    existing = co_await findMigration(session);
    if (existing) throw Error("the last migration is still being deleted; see `ccmigrate status`");
  }

  if (existing && existing->status.abortedIn && !existing->status.ended()) {
    throw Error("the migration is being rolled back; finish that with `ccmigrate abort` first");
  }

  if (existing && !options.driver.empty()) {
    const auto fixed = policy::fixedDriver(existing->status);
    if (fixed && nameOf(*fixed) != options.driver) {
      throw Error("the switch was begun with the driver {}; leave --driver out", nameOf(*fixed));
    }
  }
  requireProbes(options.removedProbes, (existing ? existing->spec : defaults).health);
  if (existing && existing->status.phase == api::Phase::Completed) {
    say("The migration has been completed already.");
  } else {
    if (source) {
      const Strings accepted =
          withIds(existing ? existing->spec.accept : Strings(), options.accept);
      const bool passes = co_await ccm::passesPreflight(session, *source, accepted);
      if (!passes) co_return Exit::No;
    }
    const bool consented = co_await askConsent(session, options, existing ? &*existing : nullptr);
    if (!consented) co_return Exit::No;
    if (existing) {
      co_await update(session, options);
      say(existing->spec.abort ? "Took the aborted migration up again."
                               : "The migration exists already; it now has the flags given.");
    } else {
      co_await create(session, specOf(options, defaults));
      say("Created the CloudMigration \"cluster\".");
    }
    if (source) {
      const StoredMigration migration = co_await requireMigration(session);
      co_await ccm::rememberSource(session, migration.meta, *source);
    }
  }
  co_await showMigration(session);
  co_return Exit::Yes;
}

}  // namespace

Command startCommand() {
  auto options = std::make_shared<StartOptions>();
  return {
      .name = "start",
      .summary = "Begin a migration, or take an aborted one up again",
      .details =
          "It creates the CloudMigration \"cluster\" and returns at once. An operator\n"
          "(`ccmigrate run`) or `ccmigrate step` does the work. On a migration that\n"
          "exists, it changes only what the flags name.\n\n"
          "  ccmigrate start --step --probe https://shop.example.com/healthz",
      .options =
          {{"--step", "Take each step only when `ccmigrate step` allows it", &options->step},
           {"--auto", "Take each step once the gates are green (the default)", &options->automatic},
           {"--driver",
            "How to switch; detected when left out",
            &options->driver,
            "NAME",
            {"OpenShift", "Kubernetes"}},
           {"--ccm", "The CCM's manifests, which `step` applies (Kubernetes driver)", &options->ccm,
            "PATH"},
           {"--soak", "Healthy time needed after the switch (default 6m)", &options->soak,
            "DURATION"},
           {"--settle", "Healthy time needed around each step (default 1m)", &options->settle,
            "DURATION"},
           {"--deadline", "How long the handover or a batch may take (default 30m)",
            &options->deadline, "DURATION"},
           {"--batch-size", "Workers in a batch: a count or a percentage (default 1)",
            &options->batchSize, "SIZE"},
           {"--accept", "Accept a blocker or a difference; repeatable", &options->accept, "ID"},
           {"--probe", "A URL that must stay healthy; repeatable", &options->probes.urls, "URL"},
           {"--probe-ca", "CAs to trust for each --probe", &options->probes.caFile, "FILE"},
           {"--remove-probe", "Stop probing this URL; repeatable", &options->removedProbes, "URL"},
           {"-l,--selector", "Also probe the Routes, Ingresses and Services with these labels",
            &options->selector, "LABELS"}},
      .run = [options](Session& session) { return start(session, *options); }};
}

}  // namespace ccmigrate::cli
