# What `cmake --install` lays out, and the .deb and .tar.gz that CPack makes of it.

include(GNUInstallDirs)

# The libraries that are not linked statically go beside the program, apart from the C and C++
# runtimes, which must be the system's own.
set(private_libraries lib/ccmigrate)
# Otherwise CMake pads the build's own path with empty entries, which mean the current folder.
set_target_properties(ccmigrate PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../${private_libraries})
install(TARGETS ccmigrate
  RUNTIME_DEPENDENCIES PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc\\+\\+)\\.so"
  RUNTIME DESTINATION bin
  LIBRARY DESTINATION ${private_libraries})

file(CREATE_LINK ccmigrate ${PROJECT_BINARY_DIR}/kubectl-ccmigrate SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-ccmigrate DESTINATION bin)

function(install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:ccmigrate>\" completion ${shell}
                                OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()
install_completion(bash bash-completion/completions ccmigrate)
install_completion(fish fish/vendor_completions.d ccmigrate.fish)
install_completion(zsh zsh/vendor-completions _ccmigrate)

file(GLOB units CONFIGURE_DEPENDS config/systemd/*)
install(FILES ${units} DESTINATION lib/systemd/system)

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
foreach(package IN ITEMS libarchive-dev libboost1.81-dev libbz2-dev libc-ares-dev libcli11-dev
    libfmt-dev libkainjow-mustache-dev liblzma-dev libre2-dev libspdlog-dev libssl-dev libyaml-dev
    libzstd-dev nettle-dev prometheus-cpp-dev rapidjson-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${package})
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME ccmigrate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The ccmigrate project")
set(CPACK_PACKAGE_DESCRIPTION
  "A Kubernetes and OpenShift operator that links Machines to Nodes, approves
kubelet CSRs, and gates each step of the switchover on route health.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
