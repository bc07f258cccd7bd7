#include "controller/cli/global_options.h"

namespace ccmigrate::cli {

std::vector<Option> globalOptions(GlobalFlags& flags) {
  GlobalOptions& options = flags.options;
  return {
      {"--kubeconfig", "The cluster's kubeconfig; else it is found as kubectl finds it",
       &options.kubeconfig, "FILE"},
      {"--context", "The kubeconfig's context to use", &options.context, "NAME"},
      {.names = "--config",
       .help = "The settings file, YAML or JSON",
       .target = &options.settingsFile,
       .valueName = "FILE",
       .variable = "CCMIGRATE_CONFIG"},
      {"-o,--output", "The format of the result", &options.output, "FORMAT"},
      {"-y,--yes", "Answer yes to every question", &options.yes},
      {"--log-level", "How much to log", &flags.logLevel, "LEVEL", logLevelNames(),
       "CCMIGRATE_LOG_LEVEL"},
      {"-h,--help", "Show this help", &flags.help},
      {"--version", "Show the version and the commit", &flags.version},
  };
}

const Strings& logLevelNames() {
  static const Strings names{"debug", "info", "warning", "error", "off"};
  return names;
}

}  // namespace ccmigrate::cli
