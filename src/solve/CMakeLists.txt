foreach(name cg constants gmres history inverse krylov newton null_space pieces point_blocks pool progress
    solve solver symmetry system units)
  target_sources(hexact PRIVATE ${name}.c)
endforeach()
foreach(name cycle eigen grid level model multigrid rotations schwarz scope survey)
  target_sources(hexact PRIVATE multigrid/${name}.c)
endforeach()
add_subdirectory(multigrid/coarse)
