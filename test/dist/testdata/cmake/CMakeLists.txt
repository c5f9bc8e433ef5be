# Stands for a game that uses the installed C library.
cmake_minimum_required(VERSION 3.16)
project(game C)

find_package(throng CONFIG REQUIRED)
add_executable(game main.c)
target_link_libraries(game PRIVATE throng::throng)
