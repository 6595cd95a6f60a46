target_sources(hexact PRIVATE cg.c constants.c krylov.c null_space.c pieces.c progress.c system.c units.c)
foreach(name aggregation cycle degrees eigen level matrix model multigrid schwarz vertices)
  target_sources(hexact PRIVATE multigrid/${name}.c)
endforeach()
