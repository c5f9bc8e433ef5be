# throng::cell    static; the cell library alone, with no dependency
# throng::throng  shared; the cell and player libraries, on libsodium
# throng::enet    shared; the drop-in for libenet servers (Linux)
cmake_minimum_required(VERSION 3.16)
project(throng VERSION 0.1.0 LANGUAGES C)

option(THRONG_CELL_ONLY "Build only throng::cell, which needs no libsodium" OFF)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(CMAKE_PROJECT_NAME STREQUAL PROJECT_NAME AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

file(GLOB cell_sources CONFIGURE_DEPENDS src/wire/*.c src/net/*.c src/timeline/*.c src/commands/*.c src/cell/*.c)
file(GLOB client_sources CONFIGURE_DEPENDS src/client/*.c src/peer/*.c src/seal/*.c src/transport/*.c)
file(GLOB dropin_sources CONFIGURE_DEPENDS src/dropin/*.c)

# So that pkg-config files stay right under `cmake --install --prefix`.
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

if(WIN32)
  set(system_libraries ws2_32 bcrypt)
elseif(ANDROID)
  set(system_libraries m)
else()
  set(system_libraries m pthread)
endif()
list(TRANSFORM system_libraries PREPEND " -l" OUTPUT_VARIABLE pc_system_libraries)
string(JOIN "" pc_system_libraries ${pc_system_libraries})

function(throng_library name alias kind pc_description pc_libs)
  add_library(${name} ${kind} ${ARGN})
  add_library(throng::${alias} ALIAS ${name})
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${alias} C_STANDARD 99 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE ${system_libraries})
  if(kind STREQUAL SHARED)
    target_compile_definitions(${name} PRIVATE THRONG_EXPORTS)
    if(NOT WIN32 AND NOT APPLE)
      # A look-up's thread may outlive its caller.
      target_link_options(${name} PRIVATE LINKER:-z,nodelete)
    endif()
  endif()
  target_include_directories(${name} PRIVATE src PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  configure_file(cmake/throng.pc.in ${name}.pc @ONLY)
  install(TARGETS ${name} EXPORT throng)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

throng_library(throng-cell cell STATIC "The cell library of the Throng relay" "${pc_system_libraries}" ${cell_sources})

if(NOT THRONG_CELL_ONLY)
  find_path(SODIUM_INCLUDE_DIR sodium.h)
  find_library(SODIUM_LIBRARY NAMES sodium libsodium)
  if(NOT SODIUM_INCLUDE_DIR OR NOT SODIUM_LIBRARY)
    message(FATAL_ERROR "libsodium was not found. Install it (Debian: libsodium-dev), or pass -DTHRONG_CELL_ONLY=ON.")
  endif()

  set(whole_sources ${cell_sources} ${client_sources})
  list(FILTER whole_sources EXCLUDE REGEX "src/cell/hmac[.]c$")
  throng_library(throng throng SHARED "The cell and player libraries of the Throng relay" "" ${whole_sources})
  target_include_directories(throng PRIVATE ${SODIUM_INCLUDE_DIR})
  target_link_libraries(throng PRIVATE ${SODIUM_LIBRARY})

  find_path(ENET_INCLUDE_DIR enet/enet.h)
  find_library(ENET_LIBRARY enet)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT ENET_INCLUDE_DIR OR NOT ENET_LIBRARY)
    message(STATUS "The drop-in is left out: it needs Linux and libenet (Debian: libenet-dev).")
  else()
    throng_library(throng-enet enet SHARED "Puts a libenet server behind the Throng relay" " -lenet"
      ${cell_sources} ${dropin_sources})
    target_include_directories(throng-enet PUBLIC $<BUILD_INTERFACE:${ENET_INCLUDE_DIR}>)
    target_link_libraries(throng-enet PUBLIC ${ENET_LIBRARY} PRIVATE ${CMAKE_DL_LIBS})
    target_link_options(throng-enet PRIVATE LINKER:-Bsymbolic-functions)
  endif()
endif()

write_basic_package_version_file(throngConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY include/throng DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT throng FILE throngConfig.cmake NAMESPACE throng:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/throng)
install(FILES ${PROJECT_BINARY_DIR}/throngConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/throng)
