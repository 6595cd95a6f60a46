target_sources(hexact PRIVATE box.c groups.c mesh.c numbering.c patch.c)
