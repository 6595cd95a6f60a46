target_sources(hexact PRIVATE cg.c null_space.c solver.c)
foreach(name aggregation cycle degrees eigen level matrix model multigrid schwarz vertices)
  target_sources(hexact PRIVATE multigrid/${name}.c)
endforeach()
