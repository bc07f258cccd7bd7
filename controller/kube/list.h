#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/api/feed.h"
#include "controller/kube/client.h"

namespace ccmigrate::kube {

// Where a watch goes on after a list.
struct ListEnd {
  // In the version that the cluster serves.
  api::Resource resource;
  std::string resourceVersion;
};

// A GET of the selected objects, with `query` before the selectors.
http::Request selectionRequest(const api::Selection& selection, std::string_view query, bool watch);

// Replaces the feed's table with what the server has now, decoding items as they arrive. On any
// failure it returns nothing, and the table's availability says why.
Task<std::optional<ListEnd>> list(Client& client, api::Feed& feed);

// Lists side by side. Throws Error when a table stays Unsynced; Absent and Forbidden are results.
Task<void> listAll(Client& client, std::vector<std::unique_ptr<api::Feed>> feeds);

// co_await fetch(client, snapshot.nodes, snapshot.pools);
template <class... T>
Task<void> fetch(Client& client, api::Table<T>&... tables) {
  std::vector<std::unique_ptr<api::Feed>> feeds;
  (feeds.push_back(std::make_unique<api::TableFeed<T>>(tables)), ...);
  return listAll(client, std::move(feeds));
}

}  // namespace ccmigrate::kube
