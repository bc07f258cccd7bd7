#pragma once

#include <deque>
#include <map>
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
  // Ends when every Event has been written.
  Task<void> drained();

 private:
  Writer& writer_;
  Clock& clock_;
  Random& random_;
  std::string instance_;
  // By kind, in turns, so that a flood of CSRs cannot crowd out a migration's Events.
  std::map<std::string_view, std::deque<Write>> waiting_;
  size_t unwritten_ = 0;
  Signal changed_;
};

}  // namespace ccmigrate::runtime
