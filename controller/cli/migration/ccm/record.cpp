#include "controller/cli/migration/ccm/record.h"

#include "controller/api/bootstrap.h"
#include "controller/api/migration.h"

namespace ccmigrate::cli::ccm {
namespace {

constexpr const char* kNamespace = "kube-system";
constexpr const char* kName = "ccmigrate-ccm";

}  // namespace

Task<Record> loadRecord(Session& session, api::Meta migration) {
  const auto secret = co_await session.client().get(api::kSecrets.path(kNamespace, kName));
  Record record;
  if (!secret) co_return record;
  const Json json = Json::parse(decodeBase64((*secret)["data"]["record"].text()).value_or(""));
  if (json["migration"].text() != migration.uid) co_return record;
  record = {json["paths"].strings(), json["digest"].string(), json["namespace"].string(),
            json["created"]};
  co_return record;
}

Task<void> saveRecord(Session& session, api::Meta migration, Record record) {
  const Json json = Json::object({{"migration", migration.uid},
                                  {"paths", record.paths},
                                  {"digest", record.digest},
                                  {"namespace", record.ns},
                                  {"created", record.created}});
  const Json owner = Json::object({{"apiVersion", api::kCloudMigrations.apiVersion()},
                                   {"kind", api::kCloudMigrations.kind},
                                   {"name", migration.name},
                                   {"uid", migration.uid}});
  const Json secret = Json::object(
      {{"apiVersion", "v1"},
       {"kind", "Secret"},
       {"metadata", Json::object({{"name", kName}, {"ownerReferences", Json::array({owner})}})},
       {"data", Json::object({{"record", encodeBase64(json.dump())}})}});
  auto write = runtime::Write::apply(api::kSecrets.path(kNamespace, kName), secret, "&force=true");
  const runtime::WriteResult result = co_await session.writer().write(std::move(write));
  result.require(fmt::format("note the manifests in Secret {}/{}", kNamespace, kName));
}

}  // namespace ccmigrate::cli::ccm
