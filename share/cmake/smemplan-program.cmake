# Finds the program that was installed with this package, wherever the tree has been moved. The
# package lies in lib/cmake/smemplan, or one folder deeper under a multiarch lib.
get_filename_component(_smemplan_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
find_program(SMEMPLAN_EXECUTABLE smemplan
             PATHS "${_smemplan_here}/../../../bin" "${_smemplan_here}/../../../../bin"
             NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The smemplan program")
find_program(SMEMPLAN_EXECUTABLE smemplan)
unset(_smemplan_here)
