# find_package(tracer) gives the target tracer::tracer, which is headers only.
# Paths start from this file, in PREFIX/lib/cmake/tracer, so an installation can be moved.
if(NOT TARGET tracer::tracer)
  # REALPATH, for a package found through /lib where that is a link to /usr/lib.
  get_filename_component(tracer_home "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(tracer_home "${tracer_home}/../../.." ABSOLUTE)
  add_library(tracer::tracer INTERFACE IMPORTED)
  set_target_properties(tracer::tracer PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${tracer_home}/include")
  unset(tracer_home)
endif()
