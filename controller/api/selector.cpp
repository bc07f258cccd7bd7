#include "controller/api/selector.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

using Operator = LabelSelector::Operator;
using Requirement = LabelSelector::Requirement;

bool isWord(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains(punctuation, letter);
  });
}

bool takesValues(Operator op) { return op == Operator::In || op == Operator::NotIn; }

// The commas inside "in (a,b)" do not end a term.
std::vector<std::string_view> termsOf(std::string_view text) {
  std::vector<std::string_view> terms;
  size_t start = 0;
  bool inSet = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !inSet)) {
      terms.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    } else if (text[i] == '(' || text[i] == ')') {
      inSet = text[i] == '(';
    }
  }
  return terms;
}

Requirement parseTerm(std::string_view term) {
  if (term.starts_with('!')) return {std::string(trim(term.substr(1))), Operator::DoesNotExist};
  const std::string key(term.substr(0, term.find_first_of("!= \t")));
  const std::string_view rest = trim(term.substr(key.size()));
  if (rest.empty()) return {key, Operator::Exists};
  for (const std::string_view sign : {"!=", "==", "="}) {
    if (!rest.starts_with(sign)) continue;
    const std::string value(trim(rest.substr(sign.size())));
    return {key, sign == "!=" ? Operator::NotIn : Operator::In, {value}};
  }
  const size_t open = rest.find('(');
  const std::string_view word = trim(rest.substr(0, open));
  if (open == std::string_view::npos || !rest.ends_with(')') || (word != "in" && word != "notin")) {
    throw Error(
        "the label selector has \"{}\"; write KEY=VALUE, KEY!=VALUE, KEY, !KEY or "
        "KEY in (A,B)",
        shorten(term, 100));
  }
  Requirement requirement{key, word == "in" ? Operator::In : Operator::NotIn};
  for (const auto value : split(rest.substr(open + 1, rest.size() - open - 2), ',')) {
    requirement.values.emplace_back(trim(value));
  }
  return requirement;
}

std::string formatTerm(const Requirement& term) {
  if (!takesValues(term.op)) return (term.op == Operator::Exists ? "" : "!") + term.key;
  const bool in = term.op == Operator::In;
  if (term.values.size() == 1) return term.key + (in ? "=" : "!=") + term.values.front();
  return fmt::format("{} {} ({})", term.key, in ? "in" : "notin", join(term.values, ","));
}

}  // namespace

LabelSelector parseSelector(std::string_view text) {
  LabelSelector selector;
  if (trim(text).empty()) return selector;
  for (const auto term : termsOf(text)) selector.requirements.push_back(parseTerm(term));
  validate(selector);
  return selector;
}

void validate(const LabelSelector& selector) {
  for (const auto& [key, op, values] : selector.requirements) {
    if (key.empty() || !isWord(key, "-_./")) {
      throw Error("the label selector has \"{}\", which is no label's key", shorten(key, 100));
    }
    if (takesValues(op) && values.empty()) {
      throw Error("the label selector gives no value for {}", key);
    }
    for (const std::string& value : values) {
      if (isWord(value, "-_.")) continue;
      throw Error("the label selector has \"{}\", which is no label's value", shorten(value, 100));
    }
  }
}

std::string formatSelector(const LabelSelector& selector) {
  Strings terms;
  for (const Requirement& term : selector.requirements) terms.push_back(formatTerm(term));
  return join(terms, ",");
}

Json encode(const LabelSelector& selector) {
  constexpr std::array kOperators{"In", "NotIn", "Exists", "DoesNotExist"};
  Json json = Json::object();
  for (const auto& [key, op, values] : selector.requirements) {
    Json term = Json::object({{"key", key}, {"operator", kOperators.at(static_cast<size_t>(op))}});
    if (takesValues(op)) term.set("values", values);
    json.child("matchExpressions").push(term);
  }
  return json;
}

}  // namespace ccmigrate::api
