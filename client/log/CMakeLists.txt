# For Linux. Each Windows DLL compiles log.c itself.
add_library(d4r_log STATIC log.c)
d4r_enters_games(d4r_log)
