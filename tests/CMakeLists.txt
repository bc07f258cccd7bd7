find_package(GTest REQUIRED)

file(GLOB_RECURSE support CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(test_support STATIC ${support})
set_target_properties(test_support PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(test_support PUBLIC ccmigrate_cli GTest::gmock)
compile_by_folder(test_support)

# Each folder KIND/AREA is one program, KIND_AREA, and one CTest test labelled KIND.
function(add_suites kind)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${kind} ${kind}/*/*.cpp)
  add_custom_target(${kind}_suites)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH area)
    set(suite ${kind}_${area})
    if(NOT TARGET ${suite})
      add_executable(${suite})
      add_dependencies(${kind}_suites ${suite})
      target_link_libraries(${suite} PRIVATE test_support GTest::gmock_main)
      # Suites wait on servers far more than they compute, and optimizing them doubles their build.
      target_compile_options(${suite} PRIVATE -O0 -U_FORTIFY_SOURCE)
      add_test(NAME ${suite} COMMAND ${suite} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
      set_tests_properties(${suite} PROPERTIES LABELS ${kind} TIMEOUT 900)
      if(kind STREQUAL e2e)
        add_dependencies(${suite} ccmigrate)
      endif()
    endif()
    target_sources(${suite} PRIVATE ${kind}/${source})
    compile_by_folder(${suite})
  endforeach()
endfunction()

add_suites(unit)
add_suites(e2e)

# These have a main() of their own.
foreach(program IN ITEMS bench demo simulation soak)
  file(GLOB sources CONFIGURE_DEPENDS ${program}/*.cpp)
  if(sources)
    add_executable(${program} ${sources})
    target_link_libraries(${program} PRIVATE test_support)
    add_dependencies(${program} ccmigrate)
    compile_by_folder(${program})
  endif()
endforeach()

# The demo checks its own story.
add_test(NAME e2e_demo COMMAND demo)
add_test(NAME e2e_demo_guard COMMAND demo guard)
set_tests_properties(e2e_demo e2e_demo_guard PROPERTIES LABELS e2e TIMEOUT 900)

add_test(NAME simulation COMMAND simulation 0 200)

target_sources(unit_mutation PRIVATE fuzz/targets.cpp)
# It writes archives, and the writers of a static libarchive need this.
target_link_libraries(unit_preflight PRIVATE xml2)
target_sources(e2e_migration PRIVATE e2e/faults/relay.cpp)

# Built by `make fuzz`, with clang. It leaves out the layers that parse nothing.
if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  # clang cannot link the coroutines that share a unit with the parsers.
  set_target_properties(ccmigrate_base PROPERTIES UNITY_BUILD OFF)
endif()
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/libfuzzer.cpp fuzz/targets.cpp
  ../controller/cli/dump/layout.cpp ../controller/cli/dump/objects.cpp ../controller/kube/framing.cpp)
target_link_libraries(fuzz PRIVATE ccmigrate_policy ccmigrate_config -fsanitize=fuzzer)
