file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/form/fold\\.c$")
target_sources(hexact PRIVATE ${sources})
hexact_add_typed(hexact hexact_fold SOURCES fold.c)
