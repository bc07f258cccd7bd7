cmake_minimum_required(VERSION 3.25)
project(ccmigrate VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Moves a cluster to an external cloud controller manager safely")

option(CCMIGRATE_WERROR "Treat compiler warnings as errors" OFF)
option(CCMIGRATE_TESTS "Build the tests, the demo and the benchmark" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE
  "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2 -fstack-protector-strong -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
# RapidJSON 1.1 adds to a null pointer whenever it first grows a stack.
set(sanitizers
  "-g1 -fsanitize=address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all")
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 ${sanitizers} -D_GLIBCXX_ASSERTIONS")
set(CMAKE_CXX_FLAGS_FUZZ "-O1 ${sanitizers} -fsanitize=fuzzer-no-link -fdelayed-template-parsing -w")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(cmake/libraries.cmake)
include(cmake/folders.cmake)
include(cmake/layers.cmake)
include(cmake/embed.cmake)

# A layer may include and link only the layers that it names, and theirs.
add_layer(base controller/base LIBRARIES OpenSSL::Crypto PkgConfig::yaml)
add_layer(api controller/api USES base LIBRARIES OpenSSL::Crypto PkgConfig::re2 Boost::url)
add_layer(policy controller/policy USES api)
add_layer(config config USES api LIBRARIES Boost::url)
add_layer(metrics metrics USES base LIBRARIES PkgConfig::prometheus)
add_layer(http controller/http USES config metrics LIBRARIES OpenSSL::SSL PkgConfig::cares Boost::url)
add_layer(kube controller/kube USES http api)
add_layer(runtime controller/runtime USES kube)
add_layer(reconcilers reconcilers USES runtime policy)
add_layer(cli controller/cli USES reconcilers LIBRARIES PkgConfig::archive)

add_custom_target(version BYPRODUCTS version.cpp VERBATIM COMMENT "Reading the commit"
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${PROJECT_BINARY_DIR}/version.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake)
target_sources(ccmigrate_cli PRIVATE ${PROJECT_BINARY_DIR}/version.cpp)

embed_files(ccmigrate_config config/deploy/*.yaml config/deploy/*.json controller/cli/render/*.css
            controller/cli/render/*.html controller/cli/render/*.md)

add_executable(ccmigrate controller/main.cpp)
target_link_libraries(ccmigrate PRIVATE ccmigrate_cli)
target_link_options(ccmigrate PRIVATE LINKER:--gc-sections,--as-needed,-z,relro,-z,now)

include(cmake/packages.cmake)

if(CCMIGRATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
