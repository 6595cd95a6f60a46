target_sources(hexact PRIVATE cg.c solver.c)
