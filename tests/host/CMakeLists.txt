hexact_add_test(host_memory memory.c ../mesh/support.c)
target_link_libraries(test_host_memory PRIVATE hexact_host)
