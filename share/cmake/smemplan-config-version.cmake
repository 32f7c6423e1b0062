# The version is the program's own. A release keeps all that earlier ones offered.
include("${CMAKE_CURRENT_LIST_DIR}/smemplan-program.cmake")
execute_process(COMMAND "${SMEMPLAN_EXECUTABLE}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" PACKAGE_VERSION "${banner}")

if(NOT "${PACKAGE_VERSION}" VERSION_LESS "${PACKAGE_FIND_VERSION}")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if("${PACKAGE_VERSION}" VERSION_EQUAL "${PACKAGE_FIND_VERSION}")
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
