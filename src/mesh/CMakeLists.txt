target_sources(hexact PRIVATE
  box.c contact.c mesh.c numbering.c patch.c share.c space.c tree.c vtk.c
  gmsh/cells.c gmsh/links.c gmsh/list.c gmsh/physical.c gmsh/read.c gmsh/scanner.c gmsh/sections.c gmsh/shape.c
  gmsh/slits.c gmsh/types.c)
