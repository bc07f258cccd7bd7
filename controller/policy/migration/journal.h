#pragma once

#include <string>
#include <vector>

#include "controller/api/migration.h"

namespace ccmigrate::policy {

// Together they keep a status under about 150 KiB, whatever the cluster's size.
inline constexpr size_t kMostHistoryEntries = 200;
inline constexpr size_t kMostHistoryMessageBytes = 400;
inline constexpr size_t kMostHolds = 10;
// The gates need not look for more causes than this.
inline constexpr size_t kMostCausesCounted = 100;
inline constexpr size_t kMostHealthyRoutesShown = 20;
inline constexpr size_t kMostRoutesShown = 50;

// Of the condition Progressing. Empty before there is one.
[[nodiscard]] std::string_view progressReason(const api::MigrationStatus& status);

// Writes the parts of a status that are for people, and keeps them bounded. What is told twice
// changes nothing the second time.
class Journal {
 public:
  Journal(api::MigrationStatus& status, WallTime now) : status_(status), now_(now) {}

  void record(api::HistoryEntry::Kind kind, std::string subject, std::string_view message,
              std::string by = {});
  void setCondition(std::string_view type, bool applies, std::string reason, std::string message);

  // `wayOut` ends the message, after the first cause's own remedy.
  void hold(std::vector<api::Hold> causes, std::string_view wayOut);
  // No cause is seen now. A hold lasts until `settled`.
  void relent(bool settled);

  void showRoutes(const std::vector<api::RouteEvidence>& evidence);
  void showAccepted(const Strings& accepted, const std::string& by);

  // What has been recorded through this Journal.
  [[nodiscard]] const std::vector<api::HistoryEntry>& news() const { return news_; }

 private:
  void makeRoom();
  [[nodiscard]] bool alreadyHeldFor(const std::string& message) const;
  api::RouteStatus follow(const api::RouteEvidence& evidence, const api::RouteStatus* shown);

  api::MigrationStatus& status_;
  WallTime now_;
  std::vector<api::HistoryEntry> news_;
};

}  // namespace ccmigrate::policy
