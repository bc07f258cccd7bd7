#pragma once

#include "controller/base/json.h"
#include "controller/cli/report/story.h"

namespace ccmigrate::cli::report {

// What `-o json` prints.
Json toJson(const Story& story);
// What the Markdown and the page show: that, with words for a person and the timeline.
Json toView(const Story& story);

}  // namespace ccmigrate::cli::report
