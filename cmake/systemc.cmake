# Finds SystemC, for gpuvp's own build and for the users of an installed gpuvp alike. In order of preference:
#   1. the target SystemC::systemc or systemc, if the project has one already
#   2. the installation in SYSTEMC_HOME, a CMake or an environment variable
#   3. the CMake package SystemCLanguage
#   4. what pkg-config, CMAKE_PREFIX_PATH or the system has

function(gpuvp_import_systemc_files)
  if(NOT SYSTEMC_HOME)
    set(SYSTEMC_HOME "$ENV{SYSTEMC_HOME}")
  endif()
  if(SYSTEMC_HOME)
    set(places PATHS "${SYSTEMC_HOME}" NO_DEFAULT_PATH)
  else()
    find_package(SystemCLanguage CONFIG QUIET GLOBAL NO_CMAKE_PACKAGE_REGISTRY)
    if(TARGET SystemC::systemc)
      return()
    endif()
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(gpuvp_systemc_pc QUIET systemc)
    endif()
    set(places HINTS ${gpuvp_systemc_pc_INCLUDEDIR} ${gpuvp_systemc_pc_LIBRARY_DIRS})
  endif()
  find_path(headers systemc.h ${places} PATH_SUFFIXES include NO_CACHE)
  find_library(library systemc ${places} NO_CACHE
               PATH_SUFFIXES lib lib64 lib-linux64 lib-linuxaarch64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  if(headers AND library)
    add_library(gpuvp::systemc_files UNKNOWN IMPORTED GLOBAL)
    set_target_properties(gpuvp::systemc_files PROPERTIES
      IMPORTED_LOCATION "${library}" INTERFACE_INCLUDE_DIRECTORIES "${headers}" INTERFACE_LINK_LIBRARIES pthread)
  endif()
endfunction()

# Makes the target gpuvp::systemc, or says in gpuvp_systemc_problem why not. If the library is built already,
# gpuvp_systemc_version is set too.
function(gpuvp_find_systemc)
  set(gpuvp_systemc_problem "" PARENT_SCOPE)
  set(gpuvp_systemc_version "" PARENT_SCOPE)
  set(headers headers-NOTFOUND)  # the caller's variables would pass for results
  set(library library-NOTFOUND)
  if(NOT TARGET SystemC::systemc AND NOT TARGET systemc AND NOT TARGET gpuvp::systemc_files)
    gpuvp_import_systemc_files()
  endif()
  set(found "")
  foreach(target systemc SystemC::systemc gpuvp::systemc_files)
    if(TARGET ${target})
      set(found ${target})
    endif()
  endforeach()
  if(NOT found)
    set(gpuvp_systemc_problem "gpuvp found no SystemC. Install Debian's libsystemc-dev, or set SYSTEMC_HOME to a \
folder with include/systemc.h and the library." PARENT_SCOPE)
    return()
  endif()
  if(NOT TARGET gpuvp::systemc)
    add_library(gpuvp::systemc INTERFACE IMPORTED GLOBAL)
    target_link_libraries(gpuvp::systemc INTERFACE ${found})
  endif()

  # SystemC names its version and its C++ standard in a symbol, and links only with code that agrees on both.
  get_target_property(imported ${found} IMPORTED)
  if(imported)
    get_target_property(library ${found} LOCATION)
  endif()
  if(NOT EXISTS "${library}")
    return()
  endif()
  set(pattern "sc_api_version_([0-9]+)_([0-9]+)_([0-9]+)_cxx([0-9]+)L")
  file(STRINGS "${library}" symbol REGEX "${pattern}" LIMIT_COUNT 1)
  if(symbol MATCHES "${pattern}")
    set(gpuvp_systemc_version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} PARENT_SCOPE)
    if(CMAKE_MATCH_4 LESS 201703)
      target_compile_definitions(gpuvp::systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_4}L)
    elseif(CMAKE_MATCH_4 GREATER 201703)
      target_compile_features(gpuvp::systemc INTERFACE cxx_std_20)
    endif()
  endif()
endfunction()
