# What `cpack` makes: a .tar.gz and a .deb, each with all that `cmake --install` copies.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VENDOR "the phasetrace authors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION "A header-only C++17 library that a compiler includes, and a command that launches
builds and reads what they recorded.")
string(TOLOWER phasetrace-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# These two for the headers. dpkg-shlibdeps adds what the tools link.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libspdlog-dev")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET phasetrace-llvm-${PHASETRACE_LLVM_VERSION}-module)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS clang-${PHASETRACE_LLVM_VERSION})
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.cache|phasetrace-data)/")

include(CPack)
