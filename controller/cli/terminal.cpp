#include "controller/cli/terminal.h"

#include <array>
#include <cstdio>
#include <cstring>
#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/text.h"

namespace ccmigrate::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the result: {}", std::strerror(errno));
  }
}

void printLine(std::string_view text) { print(fmt::format("{}\n", text)); }

void printProgress(std::string_view line) { std::cerr << line << '\n'; }

bool outputIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

size_t terminalWidth() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string styled(Style style, std::string_view text) {
  if (!outputIsTerminal() || !environmentVariable("NO_COLOR").empty()) return std::string(text);
  constexpr std::array kCodes{1, 2, 31, 33, 32};
  return fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<size_t>(style)), text);
}

std::string wrapped(std::string_view text, size_t indent) {
  const size_t width = terminalWidth();
  Strings lines;
  for (const std::string_view paragraph : split(text, '\n')) {
    lines.emplace_back(indent, ' ');
    for (const std::string_view word : split(paragraph, ' ')) {
      if (lines.back().size() > indent && lines.back().size() + 1 + word.size() > width) {
        lines.emplace_back(indent, ' ');
      }
      if (lines.back().size() > indent) lines.back() += ' ';
      lines.back() += word;
    }
  }
  return join(lines, "\n");
}

bool confirm(std::string_view warning, bool yes) {
  printProgress(wrapped(warning));
  if (yes) return true;
  if (isatty(STDIN_FILENO) != 1) throw Error("there is no terminal to ask on; pass --yes to go on");
  std::cerr << "Go on? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  answer = lowerCase(trim(answer));
  return answer == "y" || answer == "yes";
}

}  // namespace ccmigrate::cli
