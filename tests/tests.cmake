# The list of tests. The CTestTestfile.cmake that make writes sets ROOT, BUILD, TOOL_PATH and
# CUDA_HOME (empty in a build without CUDA), and includes this file.

set(common_environment
    "PATH=${TOOL_PATH}"
    "PYTHONPATH=${ROOT}/tests/cli:${ROOT}/tests/project"
    "MAKEFLAGS="
    "CUDA_HOME=${CUDA_HOME}"
    # The sanitizers' usual status, 1, is one that tests expect of smemplan.
    "ASAN_OPTIONS=exitcode=99:protect_shadow_gap=0"
    "UBSAN_OPTIONS=exitcode=99:print_stacktrace=1")

# Adds each test of tests/FOLDER, to run against the programs in `build`.
function(add_folder folder label build)
    file(GLOB files "${ROOT}/tests/${folder}/test_*.c" "${ROOT}/tests/${folder}/test_*.py")
    foreach(file ${files})
        get_filename_component(stem "${file}" NAME_WE)
        string(REGEX REPLACE "^test_" "${folder}/" name "${stem}")
        set(environment ${common_environment} "SMEMPLAN=${build}/smemplan")
        if(label STREQUAL sanitized)
            set(name "sanitized/${name}")
            list(APPEND environment "SMEMPLAN_SANITIZED=1")
        endif()
        if(file MATCHES "[.]py$")
            add_test("${name}" env python3 "${ROOT}/tests/run.py" "${file}")
        elseif(stem MATCHES "^test_cuda_" AND NOT CUDA_HOME)
            add_test("${name}" sh -c "echo 'needs a CUDA Toolkit' && exit 77")
        else()
            add_test("${name}" "${build}/tests/${folder}/${stem}")
        endif()
        set_tests_properties("${name}" PROPERTIES LABELS "${label}" ENVIRONMENT "${environment}"
                             WORKING_DIRECTORY "${ROOT}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
        if(label STREQUAL gpu)
            set_tests_properties("${name}" PROPERTIES RESOURCE_LOCK gpu)
        endif()
    endforeach()
endfunction()

# Until CTest has timed them it starts tests in this order. The slow come first, so that no core
# idles at the end.
add_folder(packages packages "${BUILD}")
add_folder(project project "${BUILD}")
foreach(folder cli unit)
    add_folder(${folder} sanitized "${BUILD}/sanitized")
    add_folder(${folder} release "${BUILD}")
endforeach()
add_folder(gpu gpu "${BUILD}")
