cmake_minimum_required(VERSION 3.16)
project(host C Fortran)
find_package(aimaci 0.1 REQUIRED)

set(examples ../../../examples)
add_executable(from_fortran ${examples}/step.f90)
target_link_libraries(from_fortran aimaci::fortran)
add_executable(from_c ${examples}/step.c)
target_link_libraries(from_c aimaci::static)
