add_library(d4r_exchange STATIC connection.c cut.c history.c route.c view.c)
target_link_libraries(d4r_exchange PUBLIC d4r_staging d4r d4r_log)
d4r_enters_games(d4r_exchange)
