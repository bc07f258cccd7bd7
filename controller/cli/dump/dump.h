#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/api/feed.h"
#include "controller/cli/command.h"
#include "controller/cli/dump/files.h"
#include "controller/cli/dump/objects.h"

namespace ccmigrate::api {
struct ApprovalSettings;
struct Snapshot;
}  // namespace ccmigrate::api

namespace ccmigrate::cli::dump {

using Feeds = std::vector<std::unique_ptr<api::Feed>>;

// A must-gather, a `kubectl cluster-info dump` or files from `kubectl get`, in folders or archives,
// standing in for an API server.
class Dump {
 public:
  // Finds the files for every table that fill() may be asked for. Throws Error when a path cannot
  // be opened, is past a limit or holds no object.
  Dump(const Strings& paths, const Feeds& wanted, Limits limits = {});

  // A table that the dump lacks stays Unsynced. One that it has only in part, because a file is
  // damaged or only some namespaces were gathered, is Damaged. Each damaged file is named on
  // standard error. Throws Error when the dump mixes clusters.
  void fill(const Feeds& feeds);

  // "FILE:LINE: cause" for each damaged file that was needed.
  [[nodiscard]] const Strings& damage() const { return damage_; }
  // The latest time in the objects that were read; nothing when they have none.
  [[nodiscard]] std::optional<WallTime> takenAt() const { return takenAt_; }

 private:
  struct Loose {
    std::string name;
    Objects objects;
    // Of a damaged file: the kinds that it seems to hold.
    Strings lostKinds;
  };
  struct Filling;

  Objects parse(const File& file);
  void readLoose(File file, const Feeds& wanted);
  void fillFromPlaced(const File& file, std::vector<Filling>& fillings);
  void fillFromLoose(const Loose& file, Filling& filling);
  void stage(const Batch& batch, Filling& filling);
  void noteStrays(const Batch& batch, const std::string& file, Filling& filling);
  void finish(Filling& filling) const;
  [[nodiscard]] bool hasGroup(std::string_view group) const;
  [[nodiscard]] bool isKnownAbsent(const api::Selection& selection) const;
  void noteDamage(std::string message);

  Limits limits_;
  std::vector<File> placed_;
  std::vector<Loose> loose_;
  // Why files may be missing.
  std::string cutShort_;
  Strings damage_;
  std::optional<WallTime> takenAt_;
  std::string clusterUid_;
  Progress parsed_{"Reading objects", size_t{32} << 20};
};

// readDump(paths, snapshot.nodes, snapshot.servingCsrs), as kube::fetch() reads a cluster.
template <class... T>
Dump readDump(const Strings& paths, api::Table<T>&... tables) {
  Feeds feeds;
  (feeds.push_back(std::make_unique<api::TableFeed<T>>(tables)), ...);
  Dump dump(paths, feeds);
  dump.fill(feeds);
  return dump;
}

// A dump cannot show that a cluster has no Machines. Settings with an inventory or a pool say so,
// and this marks the tables Absent where the dump has neither.
void assumeNoMachines(const api::ApprovalSettings& settings, api::Snapshot& snapshot);

// --from, the same for every command.
Option fromOption(Strings& paths);

}  // namespace ccmigrate::cli::dump
