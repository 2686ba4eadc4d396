# The targets, the same for an installed package and for a subproject.
function(_threadshim_add_targets library includedir)
  get_filename_component(soname "${library}" NAME)
  add_library(threadshim::threadshim SHARED IMPORTED ${ARGN})
  set_target_properties(threadshim::threadshim PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_SONAME "${soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${includedir}"
    INTERFACE_LINK_LIBRARIES -pthread)

  add_library(threadshim::win32 INTERFACE IMPORTED ${ARGN})
  set_target_properties(threadshim::win32 PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${includedir}/threadshim/win32"
    INTERFACE_LINK_LIBRARIES threadshim::threadshim)
endfunction()
