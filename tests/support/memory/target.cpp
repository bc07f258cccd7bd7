#include "tests/support/memory/target.h"

#include <boost/url/pct_string_view.hpp>

namespace ccmigrate::testing {
namespace {

std::string decoded(std::string_view text) { return boost::urls::pct_string_view(text).decode(); }

template <class Find>
bool meets(std::string_view selector, Find find) {
  return std::ranges::all_of(split(selector, ','), [&](std::string_view term) {
    if (term.starts_with('!')) return !find(term.substr(1)).exists();
    const JsonView value = find(term.substr(0, term.find_first_of("!=")));
    if (!contains(term, '=')) return value.exists();
    return (value.text() == term.substr(term.rfind('=') + 1)) != contains(term, '!');
  });
}

}  // namespace

Target Target::parse(std::string_view text) {
  Target target;
  if (const size_t mark = text.find('?'); mark != std::string_view::npos) {
    for (const std::string_view pair : split(text.substr(mark + 1), '&')) {
      const size_t equals = pair.find('=');
      target.query.emplace(pair.substr(0, equals), decoded(pair.substr(equals + 1)));
    }
    text = text.substr(0, mark);
  }
  auto parts = split(text, '/');
  const bool core = parts.at(1) == "api";
  const std::string suffix = core ? "" : "." + std::string(parts.at(2));
  size_t at = core ? 3 : 4;
  if (parts.size() > at + 2 && parts[at] == "namespaces") {
    target.ns = decoded(parts[at + 1]);
    at += 2;
  }
  parts.resize(at + 3);
  target.resource = std::string(parts[at]) + suffix;
  target.name = decoded(parts[at + 1]);
  target.subresource = parts[at + 2];
  return target;
}

bool Target::selects(JsonView object) const {
  const auto field = [&](std::string_view path) {
    JsonView value = object;
    for (const std::string_view key : split(path, '.')) value = value[key];
    return value;
  };
  const auto label = [&](std::string_view key) { return object["metadata"]["labels"][key]; };
  return (ns.empty() || object["metadata"]["namespace"].text() == ns) &&
         meets(lookUp(query, "fieldSelector"), field) &&
         meets(lookUp(query, "labelSelector"), label);
}

}  // namespace ccmigrate::testing
