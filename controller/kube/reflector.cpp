#include "controller/kube/reflector.h"

#include "controller/kube/list.h"
#include "controller/kube/recovery.h"
#include "controller/kube/watch.h"
#include "metrics/runtime_metrics.h"

namespace ccmigrate::kube {
namespace {

constexpr api::Resource kDefinitions{"apiextensions.k8s.io", "v1", "customresourcedefinitions",
                                     "CustomResourceDefinition"};

// A server accepts a watch before it replays what was missed, or says 410, and never says when it
// has caught up. After a longer gap than this, only a list shows that the table is current.
constexpr Duration kLongestResumedGap = 500ms;

struct Definition {
  api::Meta meta;

  bool operator==(const Definition&) const = default;
};

void decode(JsonView /*json*/, Definition& /*definition*/) {}

class Reflector {
 public:
  Reflector(Client& client, Clock& clock, Random& random, metrics::Registry& registry,
            api::Feed& feed)
      : client_(client),
        clock_(clock),
        random_(random),
        feed_(feed),
        recovery_(random),
        labels_{{"resource", feed.selection().resource.fullName()}},
        metrics_(registry) {}

  Task<void> run() {
    for (;;) {
      const std::optional<ListEnd> end = co_await list(client_, feed_);
      if (end) {
        metrics_.lists.Add(labels_).Increment();
        co_await watchUntilRelist(*end);
        continue;
      }
      if (feed_.selection().excluded) co_await forever();
      if (feed_.isAbsent()) {
        co_await untilDefined();
      } else {
        metrics_.failures.Add(labels_).Increment();
      }
      co_await clock_.sleep(recovery_.backOff());
    }
  }

 private:
  Task<void> watchUntilRelist(const ListEnd& listed) {
    api::Selection selection = feed_.selection();
    selection.resource = listed.resource;
    std::string version = listed.resourceVersion;
    std::optional<Instant> staleSince;
    const auto onOpen = [&] {
      if (staleSince && clock_.now() - *staleSince > kLongestResumedGap) {
        throw ApiError("its watch was broken, and is being replaced by a new list", 410);
      }
      staleSince.reset();
      feed_.resume();
    };
    const auto onObject = [this](bool deleted, JsonView object) {
      deleted ? feed_.remove(object) : feed_.put(object);
    };
    const WatchHandlers handlers{onOpen, onObject};
    for (;;) {
      const Instant start = clock_.now();
      const WatchEnd end = co_await watch(client_, clock_, random_, selection, version, handlers);
      const Recovery::Plan plan = recovery_.afterWatch(end, clock_.now() - start);
      version = end.resourceVersion;
      if (plan.stale) {
        staleSince = staleSince.value_or(clock_.now());
        metrics_.failures.Add(labels_).Increment();
        feed_.fail(api::Availability::Unsynced,
                   end.problem.empty() ? "the API server closes its watch at once" : end.problem);
      }
      if (plan.delay > 0s) co_await clock_.sleep(plan.delay);
      if (plan.relist) co_return;
    }
  }

  // Watching for the CRD keeps an idle operator quiet, and sees a new one at once. The watch's own
  // end, after some minutes, covers an API that arrives without a CRD.
  Task<void> untilDefined() {
    api::Table<Definition> table({.resource = kDefinitions,
                                  .name = feed_.selection().resource.fullName(),
                                  .metadataOnly = true});
    api::TableFeed<Definition> definitions(table);
    // A watch without a resourceVersion would do, but 1.34 refuses that on an etcd as old as
    // Debian's.
    const std::optional<ListEnd> end = co_await list(client_, definitions);
    if (!end) co_return;
    if (table.one() != nullptr) co_return noteDefinition(table.one()->meta.uid);

    Signal defined;
    const WatchHandlers handlers{.onObject = [&](bool, JsonView object) {
      noteDefinition(object["metadata"]["uid"].string());
      defined.notify();
    }};
    co_await race(defined.wait(), watchDefinition(table.selection, end->resourceVersion, handlers));
  }

  Task<void> watchDefinition(const api::Selection& definition, std::string version,
                             const WatchHandlers& handlers) {
    co_await watch(client_, clock_, random_, definition, std::move(version), handlers);
  }

  // A CRD is served a moment after it is made, so the next attempts come quickly again.
  void noteDefinition(const std::string& uid) {
    if (std::exchange(definitionUid_, uid) != uid) recovery_.reset();
  }

  Client& client_;
  Clock& clock_;
  Random& random_;
  api::Feed& feed_;
  Recovery recovery_;
  std::string definitionUid_;
  prometheus::Labels labels_;
  metrics::WatchMetrics metrics_;
};

}  // namespace

Task<void> reflect(Client& client, Clock& clock, Random& random, metrics::Registry& registry,
                   api::Feed& feed) {
  Reflector reflector(client, clock, random, registry, feed);
  co_await reflector.run();
}

}  // namespace ccmigrate::kube
