#include "controller/cli/parser.h"

#include <gmock/gmock.h>

#include "controller/cli/commands.h"
#include "controller/cli/help.h"

namespace ccmigrate::cli {
namespace {

class Parser : public ::testing::Test {
 protected:
  Invocation parse(Strings arguments) { return parseArguments(commands, std::move(arguments)); }

  bool elect = true;
  Duration soak = 6min;
  Strings files;
  Strings words;
  std::function<Task<Exit>(Session&)> run = [](Session&) { return Task<Exit>(); };
  std::vector<Command> commands{
      {.name = "guard",
       .options = {{"--elect", "", &elect},
                   {"--soak", "", &soak},
                   {.names = "COMMAND", .target = &words, .required = true}},
       .run = run},
      {.name = "apply", .options = {{"-f,--filename", "", &files, "PATH"}}, .run = run}};
};

TEST_F(Parser, TakesGlobalFlagsOnEitherSide) {
  const Invocation invocation = parse(
      {"--context=a", "apply", "-f", "x", "y", "-f", "-", "-o=json", "--kubeconfig", "k", "-y"});
  EXPECT_EQ(invocation.command->name, "apply");
  EXPECT_EQ(files, (Strings{"x", "y", "-"}));
  EXPECT_EQ(invocation.options.context + invocation.options.kubeconfig + invocation.options.output,
            "akjson");
  EXPECT_TRUE(invocation.options.yes);
}

TEST_F(Parser, LeavesWhatFollowsTwoDashesAlone) {
  parse({"guard", "--elect=false", "--soak", "90s", "--", "sh", "-c", "[a,b]", "--help", "--"});
  EXPECT_EQ(words, (Strings{"sh", "-c", "[a,b]", "--help", "--"}));
  EXPECT_FALSE(elect);
  EXPECT_EQ(soak, 90s);
}

TEST_F(Parser, NamesEachMistake) {
  const std::vector<std::pair<Strings, std::string>> rows{
      {{"aply"}, R"(there is no command "aply"; did you mean "apply"?)"},
      {{"guard", "--saok=1s", "x"}, R"(there is no option --saok; did you mean "--soak"?)"},
      {{"guard", "--soak", "5", "x"}, R"(--soak takes a duration such as 90s or 6m, not "5")"},
      {{"guard"}, "COMMAND is missing\nSee `ccmigrate guard --help`."},
      {{"apply", "x"}, R"("x" is one argument too many)"},
      {{"apply", "-o", "xml"}, R"(-o takes text or json, not "xml")"}};
  for (const auto& row : rows) {
    EXPECT_THAT([&] { parse(row.first); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(row.second)));
  }
}

void expectHelpToFit(const Command& command) {
  const std::string help = helpText("ccmigrate " + command.name, command);
  for (const std::string_view line : split(help, '\n')) EXPECT_LE(line.size(), 80) << line;
  for (const Command& each : command.subcommands) expectHelpToFit(each);
}

TEST(Help, FitsEightyColumns) { expectHelpToFit({.subcommands = allCommands()}); }

}  // namespace
}  // namespace ccmigrate::cli
