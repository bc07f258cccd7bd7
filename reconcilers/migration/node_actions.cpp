// The writes of the Kubernetes driver.

#include "controller/api/drain.h"
#include "controller/base/log.h"
#include "reconcilers/migration/action_writer.h"

namespace ccmigrate::reconcilers {
namespace {

using Outcome = runtime::WriteResult::Outcome;

// As kubectl waits.
constexpr Duration kEvictionRetry = 5s;
// The client waits while the server says Retry-After, and the gates must not wait with it.
constexpr Duration kTimeToEvict = 10s;

Json metadata(const Json& annotations, const Json& batch) {
  return Json::object(
      {{"annotations", annotations}, {"labels", Json::object({{api::kBatchLabel, batch}})}});
}

Task<void> writeInto(runtime::Writer& writer, runtime::Write write, runtime::WriteResult& result) {
  result = co_await writer.write(std::move(write));
}

}  // namespace

ActionWriter::Change ActionWriter::changeFor(const policy::CordonNode& action) const {
  const Json marks =
      Json::object({{api::kReleasedAtAnnotation, action.at},
                    {api::kCordonedAnnotation, action.cordoned ? Json() : Json("true")},
                    {api::kForcedAnnotation, action.forced ? Json("true") : Json()}});
  return patchNode("cordon", action.node,
                   Json::object({{"metadata", metadata(marks, nullptr)},
                                 {"spec", Json::object({{"unschedulable", true}})}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::LabelNode& action) const {
  const Json batch = action.labelled ? Json(api::kCurrentBatch) : Json();
  return patchNode(action.labelled ? "label" : "unlabel", action.node,
                   Json::object({{"metadata", metadata(Json::object(), batch)}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::ReadmitNode& action) const {
  const Json marks = Json::object({{api::kReleasedAtAnnotation, nullptr},
                                   {api::kCordonedAnnotation, nullptr},
                                   {api::kForcedAnnotation, nullptr}});
  Json change = Json::object({{"metadata", metadata(marks, nullptr)}});
  if (action.uncordon) change.child("spec").set("unschedulable", nullptr);
  return patchNode(action.uncordon ? "uncordon" : "unmark", action.node, std::move(change));
}

// The uid keeps it from hitting a successor of the same name, as a StatefulSet makes.
ActionWriter::Change ActionWriter::changeFor(const policy::EvictPod& action) {
  const api::Meta& pod = action.pod;
  const Json eviction = Json::object(
      {{"apiVersion", action.beta ? "policy/v1beta1" : "policy/v1"},
       {"kind", "Eviction"},
       {"metadata", Json::object({{"name", pod.name}, {"namespace", pod.ns}})},
       {"deleteOptions", Json::object({{"preconditions", Json::object({{"uid", pod.uid}})}})}});
  return {"evict pod " + pod.key(),
          runtime::Write::create(api::kPods.path(pod.ns, pod.name) + "/eviction", eviction)};
}

void ActionWriter::dropRecentEvictions(policy::Actions& actions) {
  const Instant now = context_.clock.now();
  std::erase_if(evictionsAsked_, [&](const auto& at) { return now - at.second >= kEvictionRetry; });
  std::erase_if(actions, [&](const policy::Action& action) {
    const auto* eviction = std::get_if<policy::EvictPod>(&action);
    return eviction != nullptr && evictionsAsked_.contains(eviction->pod.uid);
  });
}

// It counts as done unless we may not evict at all: the drain waits for the pod to be gone.
Task<ActionWriter::Result> ActionWriter::evict(policy::EvictPod action) {
  Change change = changeFor(action);
  Result result;
  result.attempt = change.attempt;
  Task<void> request = writeInto(context_.cluster.writer, std::move(change.write), result);
  const bool answered = co_await context_.clock.within(kTimeToEvict, std::move(request));
  const bool forbidden =
      result.status == 403 && result.body.find("NamespaceTerminating") == std::string::npos;
  if (forbidden || !answered || result.outcome == Outcome::NotSent) {
    if (!answered) result.message = "the API server gave no answer in time";
    co_return result;
  }
  log::info(result.done() ? "changed the cluster" : "an eviction was turned down for now",
            {{"action", result.attempt}, {"cause", result.message}});
  evictionsAsked_[action.pod.uid] = context_.clock.now();
  result.outcome = Outcome::Done;
  co_return result;
}

}  // namespace ccmigrate::reconcilers
