#pragma once

#include <deque>
#include <string>

#include "controller/base/random.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::runtime {

struct Event {
  enum class Type { Normal, Warning };

  // The object that the Event is about.
  api::Resource resource;
  api::Meta regarding;
  Type type = Type::Normal;
  // What was being done and how it came out, each in UpperCamelCase.
  std::string action;
  std::string reason;
  std::string note;
  // Events of one object that share a non-empty key are stored once, even across restarts.
  std::string onceKey;
};

// Writes Events in the background, at a bounded rate. It drops them rather than delay real work.
class EventRecorder {
 public:
  EventRecorder(Writer& writer, Clock& clock, Random& random, std::string instance);

  void record(Event event);
  // Until it is cancelled.
  Task<void> run();

 private:
  Writer& writer_;
  Clock& clock_;
  Random& random_;
  std::string instance_;
  std::deque<Write> waiting_;
  Signal recorded_;
};

}  // namespace ccmigrate::runtime
