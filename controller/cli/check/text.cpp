#include <fmt/core.h>

#include "controller/cli/check/summary.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli::check {
namespace {

// `text` wrapped into the column behind `lead`.
std::string hanging(std::string_view lead, std::string_view text) {
  const std::string body = wrapped(printable(text), lead.size());
  return fmt::format("{}{}\n", lead, body.substr(std::min(lead.size(), body.size())));
}

Style styleOf(std::string_view label) {
  if (label == "blocker" || label == "bad") return Style::Red;
  if (label == "warning" || label == "warn") return Style::Yellow;
  return label == "good" ? Style::Green : Style::Dim;
}

std::string head(JsonView summary) {
  std::string text = hanging("Platform  ", summary["platform"].text()) +
                     hanging("Standing  ", summary["standing"].text()) +
                     hanging("Source    ", summary["source"].text());
  if (!summary["proxy"].text().empty()) text += hanging("Proxy     ", summary["proxy"].text());
  const Strings plan = summary["plan"].strings();
  for (size_t i = 0; i < plan.size(); ++i) {
    const std::string number = plan.size() > 1 ? fmt::format("{}. ", i + 1) : "";
    text += hanging(fmt::format("{:10}{}", i == 0 ? "Plan" : "", number), plan[i]);
  }
  return text;
}

std::string group(JsonView json) {
  const std::string_view label = json["label"].text();
  const std::string_view count = json["count"].text();
  std::string text = fmt::format("\n{}: {}{}\n", styled(styleOf(label), label),
                                 styled(Style::Bold, json["rule"].text()),
                                 count.empty() ? "" : fmt::format(" ({})", count));
  text += hanging("  ", json["harm"].text());
  for (const JsonView each : json["evidence"].items()) {
    text += hanging("  - ", fmt::format("{}: {}", each["object"].text(), each["message"].text()));
  }
  if (const size_t more = json["moreEvidence"].size(); more > 0) {
    text += fmt::format("  - and {} more; --all lists them, each with its command\n", more);
  }
  text += hanging("  ", "Remedy: " + json["remedy"].string());
  // Commands are never wrapped, so that they can be pasted.
  for (const std::string& line : json["commands"].strings()) {
    text += fmt::format("    {}\n", printable(line));
  }
  if (!json["accept"].text().empty()) {
    text += fmt::format("  To go on regardless:\n    {}\n", json["accept"].text());
  }
  return text;
}

std::string heading(std::string_view title) {
  return fmt::format("\n{}\n", styled(Style::Bold, title));
}

}  // namespace

std::string toText(JsonView summary) {
  std::string text = head(summary);
  for (const JsonView each : summary["groups"].items()) text += group(each);
  if (summary["damage"].size() > 0) text += heading("Damaged files");
  for (const JsonView each : summary["damage"].items()) text += hanging("  - ", each.text());
  if (summary["notChecked"].size() > 0) text += heading("Not checked, or only in part");
  for (const JsonView each : summary["notChecked"].items()) {
    text += hanging("  - ", fmt::format("{} ({})", each["rules"].text(), each["reason"].text()));
  }
  if (!summary["passed"].text().empty()) {
    text += heading("Passed") + hanging("  ", summary["passed"].text());
  }
  Strings inapplicable;
  for (const JsonView each : summary["notApplicable"].items()) {
    inapplicable.push_back(each["rules"].string());
  }
  if (!inapplicable.empty()) text += heading("Not applicable") + hanging("  ", join(inapplicable));
  return fmt::format("{}\n{}\n", text,
                     styled(styleOf(summary["tone"].text()), summary["verdict"].text()));
}

}  // namespace ccmigrate::cli::check
