#pragma once

#include <string>
#include <string_view>

// Results go to standard output; questions and progress go to standard error. Pass text from a
// cluster through printable() first.
namespace ccmigrate::cli {

void print(std::string_view text);
void printLine(std::string_view text = {});
void printProgress(std::string_view line);

bool outputIsTerminal();
// 80 when standard output is no terminal.
size_t terminalWidth();

enum class Style { Bold, Dim, Red, Yellow, Green };
// Plain unless standard output is a terminal and NO_COLOR is not set.
std::string styled(Style style, std::string_view text);

// Breaks lines between words to fit the terminal, each indented by `indent`. Not for commands that
// people paste.
std::string wrapped(std::string_view text, size_t indent = 0);

// Says what cannot be undone and asks. `yes` is the flag that answers. Throws Error when there is
// neither that nor a terminal.
bool confirm(std::string_view warning, bool yes);

}  // namespace ccmigrate::cli
