file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
target_sources(hexact PRIVATE ${sources})
