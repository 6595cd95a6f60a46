target_sources(hexact PRIVATE checkpoint.c items.c output.c rows.c series.c text.c vtk.c)
