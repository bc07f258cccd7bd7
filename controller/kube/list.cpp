#include "controller/kube/list.h"

#include "controller/kube/framing.h"

namespace ccmigrate::kube {
namespace {

using api::Availability;

constexpr int kPageSize = 500;
// The server gives up on a list after a minute.
constexpr Duration kPageTimeout = 65s;
// A continue token lasts five minutes or more, so one that expires again and again is a fault.
constexpr int kMostRestarts = 2;
// Each costs a TLS handshake.
constexpr size_t kListsAtOnce = 8;

// Stages every page, and returns the list's resourceVersion. Throws ApiError on a refusal.
Task<std::string> stagePages(Client& client, api::Feed& feed, api::Selection selection) {
  feed.beginList();
  std::string query = fmt::format("limit={}", kPageSize);
  for (;;) {
    ListSplitter splitter([&](std::string item) {
      feed.stage(Json::parse(std::move(item), Json::TooDeep::ReadAsNull));
    });
    http::Request request = selectionRequest(selection, query, false);
    request.timeout = kPageTimeout;
    request.onBody = [&](std::string_view piece) { splitter.feed(piece); };
    const http::Response response = co_await client.send(std::move(request));
    if (!response.ok()) throw ApiError(refusalOf(response), response.status);

    const Json page = Json::parse(splitter.envelope());
    if (!page["kind"].text().ends_with("List")) throw Error("the answer is not a Kubernetes list");
    const std::string_view token = page["metadata"]["continue"].text();
    if (token.empty()) co_return page["metadata"]["resourceVersion"].string();
    query = fmt::format("limit={}&continue={}", kPageSize, urlComponent(token));
  }
}

Availability availabilityAfter(int status) {
  if (status == 404) return Availability::Absent;
  return status == 403 ? Availability::Forbidden : Availability::Unsynced;
}

Task<void> listOrThrow(Client& client, api::Feed& feed) {
  co_await list(client, feed);
  if (feed.table().availability == Availability::Unsynced) {
    throw Error("cannot list {}: {}", feed.selection().text(), feed.table().problem);
  }
}

}  // namespace

http::Request selectionRequest(const api::Selection& selection, std::string_view query,
                               bool watch) {
  Strings fields;
  if (!selection.name.empty()) fields.push_back("metadata.name=" + selection.name);
  if (!selection.fieldSelector.empty()) fields.push_back(selection.fieldSelector);

  http::Request request{.target = fmt::format("{}?{}{}", selection.resource.path(selection.ns),
                                              watch ? "watch=true&" : "", query)};
  if (!fields.empty()) request.target += "&fieldSelector=" + urlComponent(join(fields, ","));
  if (!selection.labelSelector.empty()) {
    request.target += "&labelSelector=" + urlComponent(selection.labelSelector);
  }
  if (selection.metadataOnly) {
    request.accept = fmt::format("application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1",
                                 watch ? "" : "List");
  }
  return request;
}

Task<std::optional<ListEnd>> list(Client& client, api::Feed& feed) {
  api::Selection selection = feed.selection();
  api::Resource& resource = selection.resource;
  if (selection.excluded) {
    feed.fail(Availability::Absent, "the flags leave out " + resource.fullName());
    co_return std::nullopt;
  }
  for (int restarts = 0;;) {
    try {
      std::string version = co_await stagePages(client, feed, selection);
      feed.commitList();
      ListEnd end{resource, std::move(version)};
      co_return end;
    } catch (const ApiError& error) {
      if (error.status == 410 && restarts++ < kMostRestarts) continue;
      if (error.status == 404 && !resource.olderVersion.empty()) {
        resource.version = std::exchange(resource.olderVersion, {});
        continue;
      }
      feed.fail(availabilityAfter(error.status),
                error.status == 404 ? "the cluster does not serve " + resource.fullName()
                                    : std::string(error.what()));
    } catch (const Error& error) {
      feed.fail(Availability::Unsynced, error.what());
    }
    co_return std::nullopt;
  }
}

Task<void> listAll(Client& client, std::vector<std::unique_ptr<api::Feed>> feeds) {
  const auto listOne = [&](size_t i) { return listOrThrow(client, *feeds[i]); };
  co_await forEachIndex(feeds.size(), kListsAtOnce, listOne);
}

}  // namespace ccmigrate::kube
