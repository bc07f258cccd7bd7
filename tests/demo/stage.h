#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tests/support/openshift/cluster.h"

// How a scenario tells its story. Whatever does not go as told throws Error, so a demo that ends
// well has shown something true.
namespace ccmigrate::demo {

void heading(std::string_view title);
// A paragraph, with time to read it when a person is watching.
void say(std::string_view text);
void require(bool holds, std::string_view expectation);

// Shows a command line, runs it against the cluster and shows its output. The first word is
// "ccmigrate" or a program on PATH.
void type(testing::OpenShift& cluster, const Strings& words, int expectedExit = 0);
// The same for a ccmigrate command that takes a while: its output is shown as it comes.
void typeAndFollow(const testing::Ccmigrate& product, const Strings& words, int expectedExit);

// Prints a line whenever the routes, the nodes or `note` change, until `done`. The routes are
// visited with curl, as by a user.
void watch(testing::OpenShift& cluster, const std::function<bool()>& done,
           const std::function<std::string()>& note);
bool consoleAnswers(testing::OpenShift& cluster);

}  // namespace ccmigrate::demo
