heddle_library(support SOURCES thread_team.cpp LINK Boost::headers Threads::Threads)
