#include <new>

#include <yaml.h>

#include "controller/base/error.h"
#include "controller/base/yaml.h"
#include "controller/base/yaml/scalar.h"

namespace ccmigrate {
namespace {

// Dates and base-60 numbers are text to kubectl, but not to every reader of YAML 1.1.
bool looksLikeTime(std::string_view text) {
  return text.find_first_of("0123456789") == 0 && text.find_first_of(":-") != std::string::npos &&
         text.find_first_not_of("0123456789:-+._TtZ ") == std::string::npos;
}

// libyaml adds the quotes that the syntax needs. These are the ones that the meaning needs.
yaml_scalar_style_t styleOf(std::string_view text) {
  const auto has = [text](std::string_view part) { return text.find(part) != std::string::npos; };
  const bool rareLineBreak = has("\u0085") || has("\u2028") || has("\u2029");
  if (rareLineBreak || text == "<<" || text == "=" || looksLikeTime(text) ||
      yaml::typedValue(text)) {
    return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  }
  return has("\n") ? YAML_LITERAL_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
}

class Writer {
 public:
  Writer() {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    yaml_emitter_set_output(&emitter_, append, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { yaml_emitter_delete(&emitter_); }

  std::string writeDocument(JsonView value) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    writeNode(value);
    // This flushes. Ending the stream could add "...", which kubectl's splitter does not know.
    emit(yaml_document_end_event_initialize(&event_, 1));
    return std::move(text_);
  }

 private:
  static int append(void* text, unsigned char* bytes, size_t size) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  void emit(int initialized) {
    if (initialized == 0 || yaml_emitter_emit(&emitter_, &event_) == 0) {
      throw Error("cannot write YAML: a value is not UTF-8 text");
    }
  }

  void writeScalar(std::string_view text, yaml_scalar_style_t style) {
    emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr,
                                      reinterpret_cast<const yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), 1, 1, style));
  }

  void writeNode(JsonView value) {
    if (value.isObject()) {
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                               YAML_BLOCK_MAPPING_STYLE));
      for (const auto& member : value.members()) {
        writeScalar(member.key, styleOf(member.key));
        writeNode(member.value);
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.isArray()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1,
                                                YAML_BLOCK_SEQUENCE_STYLE));
      for (const JsonView item : value.items()) writeNode(item);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.isString()) {
      writeScalar(value.text(), styleOf(value.text()));
    } else {
      writeScalar(value.dump(), YAML_PLAIN_SCALAR_STYLE);
    }
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
};

}  // namespace

std::string toYaml(JsonView value) { return Writer().writeDocument(value); }

}  // namespace ccmigrate
