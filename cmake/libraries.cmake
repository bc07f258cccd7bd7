# The libraries, and the flags that every file is compiled with.

find_package(PkgConfig REQUIRED)
# libarchive's zip reader needs it. It is under the LGPL, so it always stays a replaceable file.
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

# Static libraries travel with the program, load faster and take less memory. They link slowly, so
# other build types use the shared ones.
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release releasing)
option(CCMIGRATE_STATIC "Link each library statically where it has an archive" ${releasing})
if(CCMIGRATE_STATIC)
  set(Boost_USE_STATIC_LIBS ON)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL 3.0 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive liblzma libzstd zlib)
find_package(BZip2 REQUIRED)
target_link_libraries(PkgConfig::archive INTERFACE BZip2::BZip2 PkgConfig::nettle)
pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(ccmigrate_flags INTERFACE)
target_include_directories(ccmigrate_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(ccmigrate_flags INTERFACE Boost::headers fmt::fmt Threads::Threads)
# Asio's own code is compiled once, in controller/base/asio.cpp.
target_compile_definitions(ccmigrate_flags INTERFACE BOOST_ASIO_SEPARATE_COMPILATION)
# Designated initializers leave out the fields whose defaults are right.
target_compile_options(ccmigrate_flags INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${CCMIGRATE_WERROR}>:-Werror>)
# The program is the same wherever it is built.
target_compile_options(ccmigrate_flags INTERFACE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# g++ 12 takes the files of a unit for headers, and sees only one half of Asio's frame allocator.
target_compile_options(ccmigrate_flags INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-mismatched-new-delete>)
