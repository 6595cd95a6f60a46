file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/form/(emit|fold)\\.c$") # the emitter is linked into the back ends that use it
target_sources(hexact PRIVATE ${sources})
hexact_add_typed(hexact hexact_fold SOURCES fold.c)
