foreach(name aggregate assemble cycle device_matrix factor halo hierarchy interpolate points product sparse strength
    strips transpose)
  target_sources(hexact PRIVATE ${name}.c)
endforeach()
