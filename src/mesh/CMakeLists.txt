target_sources(hexact PRIVATE
  box.c contact.c mesh.c numbering.c patch.c read.c share.c space.c tree.c vtk.c)
target_sources(hexact PRIVATE
  builder.c list.c shape.c slits.c source.c
  gmsh/cells.c gmsh/links.c gmsh/physical.c gmsh/read.c gmsh/scanner.c gmsh/sections.c gmsh/types.c)
