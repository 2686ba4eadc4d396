# For add_subdirectory and FetchContent. The Makefile does the building, so this needs Go and make.
cmake_minimum_required(VERSION 3.16)
project(threadshim LANGUAGES NONE)

find_program(THREADSHIM_GO go HINTS /usr/local/go/bin)
if(NOT THREADSHIM_GO)
  message(FATAL_ERROR "Building threadshim needs Go. Set THREADSHIM_GO to the go command, "
                      "or install a package and use find_package(threadshim).")
endif()
if(PROJECT_BINARY_DIR MATCHES " ")
  message(FATAL_ERROR "make cannot build threadshim in '${PROJECT_BINARY_DIR}', which has a space.")
endif()

set(library "${PROJECT_BINARY_DIR}/libthreadshim.so.1")
add_custom_target(threadshim_library ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS
          make -s "GO=${THREADSHIM_GO}" "BUILD=${PROJECT_BINARY_DIR}"
  BYPRODUCTS "${library}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  VERBATIM)

include(packaging/cmake/threadshim-targets.cmake)
_threadshim_add_targets("${library}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)
add_dependencies(threadshim::threadshim threadshim_library)
set(threadshim_SUPPRESSIONS "${PROJECT_SOURCE_DIR}/threadshim.supp" CACHE INTERNAL "")
set(threadshim_VERSION_SCRIPT "${PROJECT_SOURCE_DIR}/packaging/threadshim.map" CACHE INTERNAL "")

# The capitalised names are not in the sources, since a Go module cannot hold both spellings.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/win32")
foreach(name Windows.h Process.h)
  string(TOLOWER ${name} lower)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/threadshim/win32/${lower}"
       "${PROJECT_BINARY_DIR}/win32/${name}" SYMBOLIC)
endforeach()
target_include_directories(threadshim::win32 INTERFACE "${PROJECT_BINARY_DIR}/win32")
