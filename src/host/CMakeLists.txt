# Linked into the library, each back-end module and the command.
add_library(hexact_host STATIC draft.c memory.c names.c)
target_link_libraries(hexact_host PUBLIC hexact_internal)
