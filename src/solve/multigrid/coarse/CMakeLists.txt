foreach(name aggregate assemble cycle device_matrix factor halo hierarchy interpolate points sparse strips transpose)
  target_sources(hexact PRIVATE ${name}.c)
endforeach()
