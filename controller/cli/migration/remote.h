#pragma once

#include <functional>
#include <optional>
#include <string>

#include "controller/api/migration.h"
#include "controller/base/json.h"
#include "controller/cli/command.h"
#include "controller/cli/session.h"

// The CloudMigration as the commands read, change and wait for it.
namespace ccmigrate::cli {

struct StoredMigration : api::CloudMigration {
  Json json;
};

Task<std::optional<StoredMigration>> findMigration(Session& session);
// Throws Error when there is none.
Task<StoredMigration> requireMigration(Session& session);

// "?fieldManager=WHO": the API server then records who set each field, and the history quotes it.
Task<std::string> signature(Session& session);

// Merges what `change` returns into the spec, and asks it again if the object has changed
// meanwhile. Null changes nothing.
Task<StoredMigration> changeSpec(Session& session,
                                 std::function<Json(const StoredMigration&)> change);

// Throws Error, with a suggestion, unless `id` is of a kind that can be accepted.
void checkAcceptId(const std::string& id);
// `accepted` with those of `ids` that it lacks.
Strings withIds(Strings accepted, const Strings& ids);
// Says what turning OpenShift's gate on costs, and asks.
bool confirmGate(Session& session, std::string_view switchesByItself = {});

// Shows the migration's progress until `done`, which gets null once the migration is gone. It runs
// the reconcilers itself while no operator holds the Lease. False when it is interrupted.
Task<bool> driveUntil(Session& session, std::function<bool(const api::CloudMigration*)> done);

// Prints where the migration stands, in the format that was asked for. No when it is held, or when
// there is none.
Task<Exit> showMigration(Session& session);

}  // namespace ccmigrate::cli
