cmake_minimum_required(VERSION 3.20)
project(shapes C CXX)

add_library(shapes SHARED shapes.cc)
add_library(root STATIC root.c)
add_executable(main main.cc)
target_link_libraries(main shapes root)
