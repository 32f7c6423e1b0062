# find_package(smemplan) sets SMEMPLAN_EXECUTABLE and defines:
#
#   smemplan_add_header(<target> LAYOUT <file>
#                       [OUTPUT <header>] [TARGETS <gpu>...] [DEFINES <name=value>...]
#                       [PREFIX <prefix>] [EFFORT <n>] [NO_OVERLAP] [TRACE] [DEPENDS <file>...])
#
# It writes the header before <target> is built, again whenever the layout or the options change,
# and puts it on the include path of <target> and of what links to it. OUTPUT is the name to
# include; for gemm.smem.json it defaults to gemm_smem.h. DEPENDS is for saved device files that the
# layout names. TRACE is for a build that `smemplan trace` will run: it writes the traced header,
# and compiles CUDA with -lineinfo; give `trace` the same TARGETS and DEFINES, as -t and -D.
# The other options are those of `smemplan header`.
#
#   smemplan_add_scan(<target> [BASELINE <scan.json>] [TARGETS <gpu>...] [FAIL_ON <what>...]
#                     [LAUNCHES <file>] [KERNEL <name>])
#
# It adds the CTest test <target>_scan, which runs `smemplan scan` on what <target> builds. With
# BASELINE, building <target>_baseline saves that file, and the test fails on a regression from it.
#
#   smemplan_add_simulation(<target> LAYOUTS <file or folder>... [TARGETS <gpu>...]
#                           [DEFINES <name=value>...] [ALLOW <code>...] [STRICT]
#                           [NVCC_FLAGS <flag>...])
#
# It adds the CTest test <target>_simulate, which runs `smemplan check --simulate` with the flags
# that <target> is compiled with. It needs no GPU.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

include("${CMAKE_CURRENT_LIST_DIR}/smemplan-program.cmake")
if(NOT SMEMPLAN_EXECUTABLE)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
      "The smemplan program was not found; set SMEMPLAN_EXECUTABLE to its path.")
endif()

function(smemplan_add_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_OVERLAP;TRACE" "LAYOUT;OUTPUT;PREFIX;EFFORT"
                        "TARGETS;DEFINES;DEPENDS")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "smemplan_add_header: '${target}' is not a target")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "smemplan_add_header: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_LAYOUT)
    message(FATAL_ERROR "smemplan_add_header: LAYOUT is required")
  endif()

  get_filename_component(layout "${arg_LAYOUT}" ABSOLUTE)
  if(NOT DEFINED arg_OUTPUT)
    get_filename_component(stem "${layout}" NAME_WE)
    set(arg_OUTPUT "${stem}_smem.h")
  endif()
  set(include_dir "${CMAKE_CURRENT_BINARY_DIR}/smemplan_headers/${target}")
  get_filename_component(header "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${include_dir}")
  get_filename_component(header_dir "${header}" DIRECTORY)
  if(IS_ABSOLUTE "${arg_OUTPUT}")
    set(include_dir "${header_dir}")
  endif()
  string(MAKE_C_IDENTIFIER "${target}_${arg_OUTPUT}" step)
  if(TARGET smemplan_${step})
    message(FATAL_ERROR "smemplan_add_header: '${target}' already has a header ${arg_OUTPUT}; "
                        "give this one another OUTPUT")
  endif()

  set(flags "")
  foreach(gpu IN LISTS arg_TARGETS)
    list(APPEND flags -t "${gpu}")
    if(gpu MATCHES "\\.json$")
      list(APPEND arg_DEPENDS "${gpu}")
    endif()
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND flags -D "${define}")
  endforeach()
  if(DEFINED arg_PREFIX)
    list(APPEND flags --prefix "${arg_PREFIX}")
  endif()
  if(DEFINED arg_EFFORT)
    list(APPEND flags --effort "${arg_EFFORT}")
  endif()
  if(arg_NO_OVERLAP)
    list(APPEND flags --no-overlap)
  endif()
  if(arg_TRACE)
    list(APPEND flags --trace)
  endif()

  # smemplan leaves an unchanged header untouched, so nothing is compiled again for nothing.
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${header_dir}"
    COMMAND "${SMEMPLAN_EXECUTABLE}" header "${layout}" ${flags} -o "${header}"
    DEPENDS "${layout}" "${SMEMPLAN_EXECUTABLE}" ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Planning shared memory for ${arg_OUTPUT}"
    VERBATIM)
  add_custom_target(smemplan_${step} DEPENDS "${header}")
  add_dependencies(${target} smemplan_${step})

  get_target_property(type ${target} TYPE)
  set(scope PUBLIC)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${include_dir}>")
  if(arg_TRACE)
    target_compile_options(${target} ${scope}
                           "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-lineinfo>>")
  endif()
endfunction()

function(smemplan_add_scan target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BASELINE;LAUNCHES;KERNEL" "TARGETS;FAIL_ON")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "smemplan_add_scan: '${target}' is not a target")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "smemplan_add_scan: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(scan "${SMEMPLAN_EXECUTABLE}" scan "$<TARGET_FILE:${target}>")
  foreach(gpu IN LISTS arg_TARGETS)
    list(APPEND scan -t "${gpu}")
  endforeach()
  if(DEFINED arg_LAUNCHES)
    list(APPEND scan --launches "${arg_LAUNCHES}")
  endif()
  if(DEFINED arg_KERNEL)
    list(APPEND scan --kernel "${arg_KERNEL}")
  endif()

  set(gate "")
  if(DEFINED arg_BASELINE)
    add_custom_target(${target}_baseline
      COMMAND ${scan} -f json -o "${arg_BASELINE}"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Saving the kernels' figures in ${arg_BASELINE}"
      VERBATIM)
    add_dependencies(${target}_baseline ${target})
    set(gate --baseline "${arg_BASELINE}")
  endif()
  foreach(what IN LISTS arg_FAIL_ON)
    list(APPEND gate --fail-on "${what}")
  endforeach()
  add_test(NAME ${target}_scan COMMAND ${scan} ${gate}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

function(smemplan_add_simulation target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STRICT" "" "LAYOUTS;TARGETS;DEFINES;ALLOW;NVCC_FLAGS")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "smemplan_add_simulation: '${target}' is not a target")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "smemplan_add_simulation: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_LAYOUTS)
    message(FATAL_ERROR "smemplan_add_simulation: LAYOUTS is required")
  endif()

  # The build's own commands have every flag, and CMake 3.20 writes them for one target.
  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_GENERATOR MATCHES "Make|Ninja" OR
     (CMAKE_VERSION VERSION_LESS 3.20 AND NOT CMAKE_EXPORT_COMPILE_COMMANDS))
    message(FATAL_ERROR "smemplan_add_simulation needs compile_commands.json: use a Makefile or "
                        "Ninja generator, and before CMake 3.20 set CMAKE_EXPORT_COMPILE_COMMANDS")
  endif()
  set(check "${SMEMPLAN_EXECUTABLE}" check ${arg_LAYOUTS} --simulate -p "${CMAKE_BINARY_DIR}")
  foreach(gpu IN LISTS arg_TARGETS)
    list(APPEND check -t "${gpu}")
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND check -D "${define}")
  endforeach()
  foreach(code IN LISTS arg_ALLOW)
    list(APPEND check --allow "${code}")
  endforeach()
  foreach(flag IN LISTS arg_NVCC_FLAGS)
    list(APPEND check --nvcc-flags "${flag}")
  endforeach()
  if(arg_STRICT)
    list(APPEND check --strict)
  endif()
  add_test(NAME ${target}_simulate COMMAND ${check}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

cmake_policy(POP)
