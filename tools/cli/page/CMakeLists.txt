# A script comes after those that it imports.
set(scripts data address format dom links table flame_tree flame scaling details time_chart job_card timeline overview main)
list(TRANSFORM scripts APPEND .js)
file(GLOB web_files CONFIGURE_DEPENDS web/*)
add_custom_command(OUTPUT shell.cpp DEPENDS embed.cmake ${web_files} VERBATIM COMMENT "Embedding the page"
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/web "-DSCRIPTS=${scripts}"
                           -DOUTPUT=shell.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

# Apart from the rest, or the generated file would make the command's files wait for every library to be linked.
add_library(phasetrace-page-shell STATIC shell.cpp)

add_library(phasetrace-page STATIC diff_page.cpp flame.cpp job_timeline.cpp page_writer.cpp plots.cpp process_details.cpp
                                   profile_page.cpp profile_tables.cpp)
target_link_libraries(phasetrace-page PUBLIC phasetrace-answers PRIVATE phasetrace-page-shell)
phasetrace_compile_together(phasetrace-page)
