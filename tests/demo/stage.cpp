#include "tests/demo/stage.h"

#include <array>
#include <thread>

#include "controller/cli/terminal.h"

namespace ccmigrate::demo {
namespace {

using cli::Style;
using testing::OpenShift;

constexpr size_t kWidth = 80;
constexpr Duration kReadingTimePerCharacter = 10ms;
constexpr Duration kLongestReadingTime = 4s;

struct Visit {
  const char* route;
  const char* path;
};
constexpr auto kVisits =
    std::to_array<Visit>({{"console", ""}, {"oauth-openshift", "healthz"}, {"canary", ""}});

void show(std::string_view text) {
  cli::print(text);
  std::fflush(stdout);
  if (!cli::outputIsTerminal()) return;
  const auto characters = static_cast<int64_t>(text.size());
  std::this_thread::sleep_for(std::min(kReadingTimePerCharacter * characters, kLongestReadingTime));
}

std::string commandLine(const Strings& words) {
  std::string text = "$";
  size_t column = text.size();
  for (const std::string& word : words) {
    const std::string typed = " " + shellWord(word);
    if (column + typed.size() + 2 > kWidth) {
      text += " \\\n   ";
      column = 3;
    }
    text += typed;
    column += typed.size();
  }
  return text;
}

bool answers(OpenShift& cluster, const Visit& visit) {
  static const testing::Scratch kScratch;
  const std::string ca = kScratch.write("ingress-ca.crt", cluster.ingressCa());
  const Strings curl{"curl",
                     "--fail",
                     "--max-time",
                     "1",
                     "--cacert",
                     ca,
                     testing::Routes::urlOf(visit.route) + visit.path};
  return testing::runProgram({curl, cluster.ccmigrate().environment}).exit == 0;
}

std::string routeCells(OpenShift& cluster) {
  std::string cells;
  for (const Visit& visit : kVisits) {
    cells += answers(cluster, visit) ? cli::styled(Style::Green, "ok       ")
                                     : cli::styled(Style::Red, "DOWN     ");
  }
  return cells;
}

std::string nodeCells(OpenShift& cluster) {
  const testing::ClusterRecord record = cluster.record();
  Strings rebooting;
  for (const std::string& node : record.rebooted) {
    if (!contains(record.returned, node)) rebooting.push_back(node);
  }
  return fmt::format("{}/{}   {:<20}", record.returned.size(), cluster.nodeNames().size(),
                     rebooting.empty() ? "-" : join(rebooting, " "));
}

}  // namespace

void heading(std::string_view title) {
  show(cli::styled(Style::Bold, fmt::format("{:=<{}}", fmt::format("== {} ", title), kWidth - 1)) +
       "\n\n");
}

void say(std::string_view text) { show(std::string(trim(cli::wrapped(text))) + "\n\n"); }

void require(bool holds, std::string_view expectation) {
  if (!holds) throw Error("the demo expected that {}", expectation);
}

void type(OpenShift& cluster, const Strings& words, int expectedExit) {
  show(cli::styled(Style::Bold, commandLine(words)) + "\n");
  testing::Launch launch = cluster.ccmigrate().launch({words.begin() + 1, words.end()});
  if (words.front() != "ccmigrate") launch.arguments.front() = words.front();
  const testing::Outcome outcome = testing::runProgram(launch);
  show(std::string(trim(outcome.err + outcome.out)) + "\n\n");
  require(outcome.exit == expectedExit,
          fmt::format("this command would exit {}, not {}", expectedExit, outcome.exit));
}

void typeAndFollow(const testing::Ccmigrate& product, const Strings& words, int expectedExit) {
  show(cli::styled(Style::Bold, commandLine(words)) + "\n");
  testing::Launch launch = product.launch({words.begin() + 1, words.end()});
  // One stream keeps progress and results in order.
  launch.arguments.insert(launch.arguments.begin(), {"sh", "-c", R"(exec "$0" "$@" 2>&1)"});
  testing::Process process(launch);
  size_t shown = 0;
  const auto step = [&] {
    const bool last = !process.running();
    const std::string text = process.out();
    cli::print(text.substr(std::exchange(shown, text.size())));
    std::fflush(stdout);
    return last;
  };
  require(testing::eventually(step), "this command would end");
  cli::printLine();
  require(process.wait().exit == expectedExit,
          fmt::format("this command would exit {}", expectedExit));
}

void watch(OpenShift& cluster, const std::function<bool()>& done,
           const std::function<std::string()>& note) {
  cli::printLine(cli::styled(Style::Dim, "  time  console  login    canary   done  rebooting"));
  const Instant start = std::chrono::steady_clock::now();
  std::string shown;
  const auto step = [&] {
    const bool last = done();
    std::string row = routeCells(cluster);
    row += nodeCells(cluster) + note();
    if (row != shown) {
      const double seconds = toSeconds(std::chrono::steady_clock::now() - start);
      cli::printLine(fmt::format("  {:3.0f}s  {}", seconds, trim(row)));
      std::fflush(stdout);
    }
    shown = row;
    std::this_thread::sleep_for(100ms);
    return last;
  };
  require(testing::eventually(step), "the cluster would move on");
  cli::printLine();
}

bool consoleAnswers(OpenShift& cluster) { return answers(cluster, kVisits.front()); }

}  // namespace ccmigrate::demo
