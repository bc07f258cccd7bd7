#include "controller/base/yaml.h"

#include <random>

#include <gmock/gmock.h>

#include "controller/base/error.h"

namespace ccmigrate {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Case {
  std::string text;
  std::string expected;
};

// Each document as JSON, or the error.
std::string read(const std::string& text) {
  try {
    Strings documents;
    for (const Document& document : parseDocuments(text, "in", Lines::Keep)) {
      documents.push_back(document.root.dump());
    }
    return join(documents, " ");
  } catch (const Error& error) {
    return error.what();
  }
}

std::string repeated(const std::string& part, int times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

TEST(Yaml, TypesScalarsAsKubectlDoes) {
  const std::vector<Case> cases{
      {"yes, On, Y, TRUE, no, OFF, n", "true,true,true,true,false,false,false"},
      {"yEs, oN, none, 'no', \"true\"", R"("yEs","oN","none","no","true")"},
      {"~, null, NULL, nUll, ''", R"(null,null,null,"nUll","")"},
      {"0, -7, +7, 0644, 0o17, 0x1F, -0b11, 1_000, 08", "0,-7,7,420,15,31,-3,1000,8"},
      {"9223372036854775807, -9223372036854775808", "9223372036854775807,-9223372036854775808"},
      {"18446744073709551615", "18446744073709551615"},
      {"1.5, +.5, 1., 3.0, 1e3, 1_0.5, 2.5e-3", "1.5,0.5,1,3,1000,10.5,0.0025"},
      {"1.2.3, 500m, 1e, 0x, ._5, ., +, 1e999",
       R"("1.2.3","500m","1e","0x","._5",".","+","1e999")"},
      {"2001-01-01, '1:30', inf, -inf, nan", R"("2001-01-01","1:30","inf","-inf","nan")"},
      {"!!str 1, !!int '2', !!float 3, !!bool 'no', !!null ''", R"("1",2,3,false,null)"},
      {"!!binary aGk=, !other 1, ! 3", R"("hi","1","3")"},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(read("[" + text + "] #"), "[" + expected + "]");
}

TEST(Yaml, ReadsStructure) {
  const std::vector<Case> cases{
      {"", ""},
      {"# nothing\n---\n---\nnull\n", ""},
      {"a: 1\n---\n# empty\n--- \nb:\n...\n", R"({"a":1} {"b":null})"},
      {"a: {}\nb: []", R"({"a":{},"b":[]})"},
      {"80: a\nyes: b\n'no': c", R"({"80":"a","true":"b","no":"c"})"},
      {"a: |\n  x\n  ---\nb: >-\n  x\n  y\n", R"({"a":"x\n---\n","b":"x y"})"},
      {"a: &x [1]\nb: *x\n&k c: 2\nd: *k", R"({"a":[1],"b":[1],"c":2,"d":"c"})"},
      {"- &x {a: 1, b: 1}\n- <<: *x\n  b: 2", R"([{"a":1,"b":1},{"a":1,"b":2}])"},
      {"<<: [{a: 1}, {a: 2}]", R"({"a":1})"},
      {"a: 1\n<<: {a: 2}", R"({"a":2})"},  // kubectl departs from the specification here
      {"'<<': 1", R"({"<<":1})"},
      {"a: 1\nb: 2\na: 1", R"({"b":2,"a":1})"},
      {R"({"a": "\ud83d\ude00 \/ }"})", R"({"a":"😀 / }"})"},
      {"{\"a\": 1}{\"b\": \"\\\\\"}\n[2]\n", R"({"a":1} {"b":"\\"} [2])"},
      {"{a: yes, b: 'x}'}", R"({"a":true,"b":"x}"})"},
      {"{\"a\": 1,} # saved by hand", R"({"a":1})"},
      {"{\"a\": 1}\n---\n{\"b\": 2}", R"({"a":1} {"b":2})"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(read(text), expected) << text;
}

std::string utf16(std::u16string_view text, bool bigEndian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(bigEndian ? unit >> 8 : unit);
    bytes += static_cast<char>(bigEndian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Yaml, ReadsFilesAsPeopleSaveThem) {
  const Strings files{
      "\uFEFFa: |\n  é😀\n",
      "a: |\r\n  é😀\r\n",
      "a: |\r  é😀\r",
      "\uFEFF# one file\n---\n\uFEFFa: |\n  é😀\n",
      "\uFEFF{\r\n\t\"a\": \"é😀\\n\"\r\n}\r\n",
      utf16(u"\uFEFFa: |\r\n  é😀\r\n", false),
      utf16(u"\uFEFF{\"a\": \"é\\ud83d\\ude00\\n\"}", true),
      utf16(u"a: |\n  é😀\n", false),
  };
  for (const auto& file : files) EXPECT_EQ(read(file), R"({"a":"é😀\n"})") << printable(file);
}

TEST(Yaml, NamesTheLineAndCauseOfAFault) {
  std::string laughs = "a0: &a0 [x, x]";
  for (int i = 1; i < 40; ++i) laughs += fmt::format(", a{0}: &a{0} [*a{1}, *a{1}]", i, i - 1);
  const std::string deep = repeated("[", 150) + "*x" + repeated("]", 150);
  const std::vector<Case> cases{
      {"a: 1\nb: 'open\n", "in:3: not valid YAML: found unexpected end of stream while scanning"},
      {"a: 1\nb: 2\na: 3", "in:3: the key \"a\" has another value on line 1"},
      {"a: *x", "in:1: an alias names no"},
      {"a: &x [*x]", "in:1: an alias names no"},
      {"a: &x 1\n---\nb: *x", "in:3: an alias names no"},
      {"a: {{ .Values.a }}", "in:1: a key must be text"},
      {"~: 1", "in:1: a key is empty or null"},
      {"<<: 1", "in:1: << takes a map"},
      {"a: .inf", "in:1: JSON has no infinity"},
      {"a: !!int x", "in:1: the value does not fit its tag !!int"},
      {"a: 1\nb: caf\xE9\n", "in:2: not text"},
      {"a: 1\n\0"s, "in:2: not text"},
      {"\xFF\xFE\x61", "in:1: not text"},
      {",\n", "in:1: not valid YAML"},
      {"{}\n{\"a\": 1,\n\"b\" 2}", "in:3: not valid JSON"},
      {"{\"a\":\n{\"b\": 1, \"b\": 2}}", "in:1: this object has a key twice"},
      {repeated("[", 100'000), "in:1: YAML is nested deeper than 200"},
      {repeated("- ", 100'000), "in:1: YAML is nested deeper than 200"},
      {repeated("{\"a\":", 100'000), "in:1: JSON is nested deeper than 200"},
      {"- &x " + repeated("[", 150) + repeated("]", 150) + "\n- " + deep, "in:2: YAML is nested"},
      {"{" + laughs + "}", "in:1: anchors and aliases expand past"},
      {"[&x " + repeated("x", 1 << 20) + repeated(", *x", 40) + "]", "in:1: anchors and aliases"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(read(text), StartsWith(expected));
  EXPECT_THAT(read("a:\n\tb: 1"), HasSubstr("not tabs"));
  EXPECT_THAT(read("```yaml\na: 1"), HasSubstr("Markdown"));
  EXPECT_THAT(read("a:\u00A01\nb: 2"), HasSubstr("no-break space"));
}

TEST(Yaml, NoErrorQuotesAValue) {
  for (const char* text : {"a: *hunter2", "a: !!int hunter2", "a: 'hunter2", "a: hunter2\na: b"}) {
    EXPECT_THAT(read(text), testing::AllOf(StartsWith("in:"), Not(HasSubstr("hunter2"))));
  }
}

TEST(Yaml, KeepsTheSameLinesForYamlAndJson) {
  for (const char* text : {"a: 1\n---\nz: 0\nb/c:\n- {}\n- d: [1,\n   2]\n",
                           "{}\n\n{\"z\": \"[,\",\n\"b/c\": [\n{},\n{\"d\": [1,\n2]}]}"}) {
    const Document document = parseDocuments(text, "in", Lines::Keep).at(1);
    EXPECT_EQ(document.lineOf("/missing"), 3);
    EXPECT_EQ(document.lineOf("/b~1c"), 4);
    EXPECT_EQ(document.lineOf("/b~1c/0/missing/too"), 5);
    EXPECT_EQ(document.lineOf("/b~1c/1/d/0"), 6);
    EXPECT_EQ(document.lineOf("/b~1c/1/d/1"), 7);
  }
}

TEST(Yaml, WritesWhatAPersonWould) {
  const std::string text =
      "kind: Pod\nargs:\n- --port=80\n- \"no\"\n- \"0644\"\n- \"2001-01-01\"\nscript: |\n  a\n  b\n"
      "empty: {}\nport: 80\nnote: café\n";
  EXPECT_EQ(toYaml(parseDocuments(text, "in").at(0).root), text);
  EXPECT_THROW(toYaml(Json("\xFF")), Error);
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string text() {
    static const Strings kParts{"a",      "no", "~",  "0",  "1",  "e",   ".",   "x",      "_",
                                "-",      " ",  "  ", "\n", "\n", ":",   "#",   "\r",     "\t",
                                "'",      "\"", "\\", "{",  "}",  "[",   "]",   "\u0085", "\u2028",
                                "\uFEFF", ",",  "<<", "&",  "*",  "!",   "---", "...",    "|",
                                "\0"s,    "é",  "😀", "%",  "?",  ".inf"};
    std::string text;
    for (size_t n = below(6); n > 0; --n) text += kParts[below(kParts.size())];
    return text;
  }

  Json value(int depth) {
    const size_t kind = depth == 0 ? 6 + below(2) : below(depth < 4 ? 8 : 6);
    if (kind == 0) return below(3) == 0 ? Json() : Json(below(2) == 0);
    if (kind == 1) return static_cast<int64_t>(random_()) >> below(64);
    if (kind == 2)
      return std::ldexp(static_cast<double>(below(999)), static_cast<int>(below(200)) - 99);
    if (kind < 6) return text();
    Json value = kind == 6 ? Json::array() : Json::object();
    for (size_t n = below(5); n > 0; --n) {
      (kind == 6 ? value.addItem() : value.child(text())).assign(this->value(depth + 1));
    }
    return value;
  }

  size_t below(size_t bound) { return random_() % bound; }

 private:
  std::mt19937_64 random_;
};

TEST(Yaml, ReadsBackWhateverItWrites) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const Json value = Generator(seed).value(0);
    for (const std::string& text : {toYaml(value), toYaml(value) + "---\n", value.pretty()}) {
      const auto documents = parseDocuments(text, "in", Lines::Keep);
      ASSERT_EQ(documents.size(), 1) << text;
      ASSERT_TRUE(documents[0].root == value) << "seed " << seed << "\n" << text << value.dump();
    }
  }
}

TEST(Yaml, DamagedInputGivesValidJsonOrALocatedError) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Generator generator(seed);
    const Json value = generator.value(0);
    std::string text = seed % 2 == 0 ? toYaml(value) : value.pretty();
    const size_t at = generator.below(text.size());
    const size_t length = generator.below(4);
    text.replace(at, length, generator.text());
    try {
      for (const Document& document : parseDocuments(text, "in", Lines::Keep)) {
        ASSERT_TRUE(Json::parse(document.root.dump()) == document.root) << "seed " << seed;
      }
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::ContainsRegex("^in:[0-9]+: ")) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace ccmigrate
