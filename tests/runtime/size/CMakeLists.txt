add_test(NAME size COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh)
