target_sources(hexact PRIVATE
  box.c contact.c mesh.c numbering.c patch.c read.c share.c space.c tree.c
  deal.c derived.c map.c refine.c
  nek/curves.c nek/groups.c nek/links.c nek/read.c nek/records.c nek/vertices.c)
target_sources(hexact PRIVATE
  builder.c list.c shape.c slits.c source.c
  gmsh/reader.c gmsh/scanner.c gmsh/types.c
  listing/arrays.c listing/cell.c listing/cells.c listing/groups.c listing/links.c listing/listing.c listing/nodes.c
  listing/parts.c listing/pieces.c listing/split.c)
