# Stands for a C++ game that uses the installed cell library.
cmake_minimum_required(VERSION 3.16)
project(game CXX)

find_package(throng CONFIG REQUIRED)
add_executable(game main.cpp)
target_compile_options(game PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(game PRIVATE throng::cell)
