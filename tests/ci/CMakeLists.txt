add_test(NAME skips COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/skips.sh)
