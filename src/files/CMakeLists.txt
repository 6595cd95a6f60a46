target_sources(hexact PRIVATE output.c series.c text.c vtk.c)
