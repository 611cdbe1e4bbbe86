# Writes built_in_machines.inc in the current binary folder: a {name, JSON} row for each machine in vp_configs/.

file(GLOB machines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/vp_configs/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${machines})
set(rows "")
foreach(machine IN LISTS machines)
  cmake_path(GET machine STEM name)
  file(READ ${machine} json)
  string(APPEND rows "{\"${name}\", R\"json(${json})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_machines.inc CONTENT "@rows@" @ONLY)
