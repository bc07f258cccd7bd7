#include "controller/cli/render/template.h"

#include <fmt/core.h>
#include <kainjow/mustache.hpp>
#include <re2/re2.h>

#include "config/embedded.h"

namespace ccmigrate::cli::render {
namespace {

namespace mustache = kainjow::mustache;

// What is empty is false, so that a section can ask whether there is anything to show.
mustache::data toData(JsonView value) {
  if (value.isObject()) {
    mustache::data object;
    for (const auto& [key, member] : value.members()) {
      object.set(std::string(key), toData(member));
      // A section over a list repeats, so a heading above it needs a test of its own.
      if (member.isArray()) object.set(fmt::format("{}?", key), member.size() > 0);
    }
    return object;
  }
  if (value.isArray()) {
    mustache::data list(mustache::data::type::list);
    for (const JsonView item : value.items()) list.push_back(toData(item));
    return list;
  }
  if (value.number()) return value.dump();
  if (!value.text().empty()) return printable(value.text());
  return value.boolean().value_or(false);
}

std::string source(std::string_view name, std::string_view extension) {
  return std::string(
      config::embeddedFile(fmt::format("controller/cli/render/{}.{}", name, extension)));
}

std::string escapeMarkdown(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      escaped += mustache::html_escape(std::string(1, c));
      continue;
    }
    if (contains(std::string_view("\\`*_[]|#~$!"), c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string html(std::string_view name, JsonView values) {
  mustache::data data = toData(values);
  data.set("content", mustache::partial([&] { return source(name, "html"); }));
  data.set("style", mustache::partial([] { return source("page", "css"); }));
  return mustache::mustache(source("page", "html")).render(data);
}

std::string markdown(std::string_view name, JsonView values) {
  mustache::mustache page(source(name, "md"));
  page.set_custom_escape(escapeMarkdown);
  std::string text = page.render(toData(values));
  // A section that shows nothing leaves its line behind.
  RE2::GlobalReplace(&text, "\n{3,}", "\n\n");
  return text;
}

}  // namespace ccmigrate::cli::render
