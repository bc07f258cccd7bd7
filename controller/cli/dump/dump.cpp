#include "controller/cli/dump/dump.h"

#include "controller/api/approval_settings.h"
#include "controller/api/snapshot.h"
#include "controller/base/file.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli::dump {
namespace {

using Layout = Place::Layout;

bool holds(const Place& place, const api::Selection& selection) {
  return place.plural == selection.resource.plural && place.group == selection.resource.group &&
         reaches(selection, place.ns) &&
         (place.name.empty() || selection.name.empty() || place.name == selection.name);
}

// The other API of Machines, which a cluster seldom serves as well.
std::string_view rivalOf(std::string_view group) {
  if (group == api::kOpenShiftMachines.group) return api::kClusterApiMachines.group;
  return group == api::kClusterApiMachines.group ? api::kOpenShiftMachines.group : "";
}

}  // namespace

// What has been seen of one table.
struct Dump::Filling {
  api::Feed& feed;
  bool covered = false;
  // From a source that gathers chosen namespaces.
  bool someNamespaces = false;
  // `kubectl cluster-info dump` has kube-public only when it was asked for every namespace.
  bool allNamespaces = false;
};

Dump::Dump(const Strings& paths, const Feeds& wanted, Limits limits) : limits_(limits) {
  const auto isWanted = [&](const Place& place) {
    return std::ranges::any_of(wanted, [&](const auto& f) { return holds(place, f->selection()); });
  };
  for (const std::string& path : paths) {
    Files found = findFiles(path, isWanted, limits_);
    if (!found.fault.empty()) {
      cutShort_ = found.fault;
      noteDamage(std::move(found.fault));
    }
    for (File& file : found.files) {
      if (file.place.layout == Layout::Loose) {
        readLoose(std::move(file), wanted);
      } else {
        placed_.push_back(std::move(file));
      }
    }
  }
  const auto hasObjects = [](const Loose& file) { return !file.objects.batches.empty(); };
  if (placed_.empty() && std::ranges::none_of(loose_, hasObjects)) {
    if (!damage_.empty()) throw Error("no Kubernetes objects could be read: {}", damage_.front());
    throw Error(
        "found no Kubernetes objects to use in {}; name a must-gather, a `kubectl "
        "cluster-info dump` or files from `kubectl get -o yaml`, as a folder or an archive",
        join(paths));
  }
}

Objects Dump::parse(const File& file) {
  if (!file.fault.empty()) throw Error("{}: {}", file.name, file.fault);
  if (parsed_.add(0) > limits_.readBytes) {
    throw Error("{}: it comes after the {} that are read of a dump", file.name,
                sizeText(limits_.readBytes));
  }
  std::string text = file.content ? *file.content : readFile(file.path, limits_.fileBytes);
  parsed_.add(text.size());
  return parseObjects(std::move(text), file.name);
}

void Dump::readLoose(File file, const Feeds& wanted) {
  Loose& loose = loose_.emplace_back(Loose{.name = file.name});
  try {
    if (!file.content && file.fault.empty()) file.content = readFile(file.path, limits_.fileBytes);
    loose.objects = parse(file);
  } catch (const Error& error) {
    noteDamage(error.what());
    const auto mentions = [](std::string_view text, const std::string& part) {
      return text.find(part) != std::string_view::npos;
    };
    const std::string_view text = file.content ? std::string_view(*file.content) : "";
    for (const auto& feed : wanted) {
      const std::string kind(feed->selection().resource.kind);
      if (mentions(lowerCase(file.name), lowerCase(kind)) || mentions(text, "kind: " + kind) ||
          mentions(text, R"("kind": ")" + kind) || mentions(text, R"("kind":")" + kind)) {
        loose.lostKinds.push_back(kind);
      }
    }
  }
}

void Dump::fill(const Feeds& feeds) {
  std::vector<Filling> fillings;
  for (const auto& feed : feeds) {
    if (feed->selection().excluded) {
      feed->fail(api::Availability::Absent, "");
      continue;
    }
    feed->beginList();
    fillings.push_back({*feed});
  }
  for (const File& file : placed_) fillFromPlaced(file, fillings);
  for (Filling& filling : fillings) {
    for (const Loose& file : loose_) fillFromLoose(file, filling);
    finish(filling);
  }
}

void Dump::fillFromPlaced(const File& file, std::vector<Filling>& fillings) {
  std::optional<Objects> objects;
  std::string fault;
  for (Filling& filling : fillings) {
    const api::Selection& selection = filling.feed.selection();
    if (!holds(file.place, selection)) continue;
    try {
      if (!objects && fault.empty()) objects = parse(file);
    } catch (const Error& error) {
      fault = error.what();
      noteDamage(fault);
    }
    filling.covered = true;
    // A must-gather has all Machines, since they are in a namespace of the platform.
    filling.someNamespaces |= !file.place.ns.empty() && rivalOf(selection.resource.group).empty();
    filling.allNamespaces |=
        file.place.layout == Layout::ClusterInfo && file.place.ns == "kube-public";
    if (!objects) {
      filling.feed.noteDamage(file.name, "the file is damaged");
      continue;
    }
    for (const Batch& batch : objects->batches) {
      if (batch.isOf(selection.resource)) {
        stage(batch, filling);
      } else {
        noteStrays(batch, file.name, filling);
      }
    }
  }
}

void Dump::fillFromLoose(const Loose& file, Filling& filling) {
  const api::Selection& selection = filling.feed.selection();
  if (contains(file.lostKinds, selection.resource.kind)) {
    filling.covered = true;
    filling.feed.noteDamage(file.name, "the file is damaged");
  }
  for (const Batch& batch : file.objects.batches) {
    if (batch.isMisspelt(selection.resource)) noteStrays(batch, file.name, filling);
    if (!batch.isOf(selection.resource)) continue;
    stage(batch, filling);
    const auto nsOf = [](JsonView object) { return object["metadata"]["namespace"].text(); };
    // Objects of other namespaces say nothing of this one.
    filling.covered |= selection.ns.empty() ||
                       std::ranges::find(batch.objects, selection.ns, nsOf) != batch.objects.end();
    filling.someNamespaces |= file.objects.fromClusterInfo && !batch.isOf(api::kNodes);
  }
}

void Dump::stage(const Batch& batch, Filling& filling) {
  const auto note = [&](JsonView time) { takenAt_ = std::max(takenAt_, parseTime(time.text())); };
  for (const JsonView object : select(batch, filling.feed.selection())) {
    filling.feed.stage(object);
    note(object["metadata"]["creationTimestamp"]);
    for (const JsonView condition : object["status"]["conditions"].items()) {
      note(condition["lastHeartbeatTime"]);
    }
    const std::string_view uid = object["metadata"]["uid"].text();
    if (!batch.isOf(api::kClusterVersions) || uid.empty()) continue;
    if (!clusterUid_.empty() && clusterUid_ != uid) {
      throw Error("the dump holds more than one cluster; name the folder of one");
    }
    clusterUid_ = uid;
  }
}

// Objects that belong in the table, by their file's place or by their looks, and say otherwise.
void Dump::noteStrays(const Batch& batch, const std::string& file, Filling& filling) {
  if (batch.objects.empty()) return;
  const api::Resource& resource = filling.feed.selection().resource;
  Strings names;
  for (const JsonView object : batch.objects) names.push_back(object["metadata"]["name"].string());
  const std::string cause = fmt::format(
      R"({}: the kind "{}" in the group "{}" should be {} of {})", joinSome(names),
      shorten(batch.kind, 80), shorten(batch.group, 80), resource.kind, resource.apiVersion());
  noteDamage(file + ": " + cause);
  filling.covered = true;
  filling.feed.noteDamage(file, cause);
}

void Dump::finish(Filling& filling) const {
  api::Feed& feed = filling.feed;
  if (!filling.covered) {
    return feed.fail(isKnownAbsent(feed.selection()) && cutShort_.empty()
                         ? api::Availability::Absent
                         : api::Availability::Unsynced,
                     "not in the dump");
  }
  feed.commitList();
  if (!feed.table().complete() || (!feed.selection().name.empty() && feed.size() > 0)) return;
  if (!cutShort_.empty()) {
    feed.fail(api::Availability::Damaged, "the dump could not be read to its end");
  } else if (feed.selection().ns.empty() && filling.someNamespaces && !filling.allNamespaces) {
    feed.fail(api::Availability::Damaged, "the dump has only some namespaces");
  }
}

bool Dump::hasGroup(std::string_view group) const {
  const auto inLoose = [&](const Loose& file) {
    return std::ranges::find(file.objects.batches, group, &Batch::group) !=
           file.objects.batches.end();
  };
  return std::ranges::any_of(loose_, inLoose) ||
         std::ranges::any_of(placed_, [&](const File& file) { return file.place.group == group; });
}

bool Dump::isKnownAbsent(const api::Selection& selection) const {
  const std::string_view group = selection.resource.group;
  if (!rivalOf(group).empty()) return hasGroup(rivalOf(group)) && !hasGroup(group);
  // These two only name the API server, whose names no CSR may have. Nothing is approved from a
  // dump, so a verdict need not wait for them.
  return (selection.resource.kind == api::kServices.kind && selection.name == "kubernetes") ||
         selection.resource.kind == api::kInfrastructures.kind;
}

void Dump::noteDamage(std::string message) {
  if (contains(damage_, message)) return;
  if (damage_.size() == limits_.damagedFiles) {
    throw Error("more than {} files are damaged, or no Kubernetes objects; name the dump itself",
                limits_.damagedFiles);
  }
  printProgress("Skipping " + printable(message));
  damage_.push_back(std::move(message));
}

void assumeNoMachines(const api::ApprovalSettings& settings, api::Snapshot& snapshot) {
  if (settings.inventory.size() == 0 && settings.pools.empty()) return;
  for (auto* table : {&snapshot.openShiftMachines, &snapshot.clusterApiMachines}) {
    if (!table->readable()) table->availability = api::Availability::Absent;
  }
}

Option fromOption(Strings& paths) {
  return {.names = "--from",
          .help =
              "Read a dump instead of a cluster: a must-gather, a `kubectl cluster-info dump` "
              "or files from `kubectl get`, as a folder, an archive or - for standard input",
          .target = &paths,
          .valueName = "DUMP"};
}

}  // namespace ccmigrate::cli::dump
