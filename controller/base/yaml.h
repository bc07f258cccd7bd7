#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/json.h"

namespace ccmigrate {

struct Document {
  Json root;
  // Where the document starts; the first line is 1.
  int line = 1;
  // By JSON Pointer, as in "/pools/0/name". Filled only with Lines::Keep.
  std::map<std::string, int, std::less<>> lines;

  // The line of that value, else of the nearest one around it.
  [[nodiscard]] int lineOf(std::string_view pointer) const;
};

enum class Lines { Drop, Keep };

// Reads YAML or JSON as kubectl does (YAML 1.1), as people save it (a byte order mark, UTF-16,
// CRLF), leaving out empty documents. Throws Error: "SOURCE:LINE: cause".
std::vector<Document> parseDocuments(std::string text, std::string_view source,
                                     Lines lines = Lines::Drop);

// One document, which parseDocuments reads back to the same value.
std::string toYaml(JsonView value);

}  // namespace ccmigrate
