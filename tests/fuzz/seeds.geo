// Writes the fuzzer's seeds: a line, or a periodic square or cube with groups, in each format and several forms.
// Give it -setnumber dimension D.
Macro SaveFormats
  For binary In {0:1}
    Mesh.Binary = binary;
    Mesh.MshFileVersion = 2.2; Save Sprintf("%g-%g-2-%g.msh", dimension, seed, binary);
    Mesh.MshFileVersion = 4.1; Save Sprintf("%g-%g-4-%g.msh", dimension, seed, binary);
  EndFor
  seed++;
Return

Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Line(1) = {1, 2};
Physical Point(2) = {1};
If (dimension == 1)
  Physical Curve(1) = {1};
Else
  side[] = Extrude {0, 1, 0} { Curve{1}; };
  Physical Curve("wall", 1) = {side[2], side[3]}; Physical Surface(1) = {side[1]}; Physical Surface(2) = {side[1]};
EndIf
If (dimension == 3)
  top[] = Extrude {0, 0, 1} { Surface{side[1]}; };
  Physical Surface(3) = {top[3], top[5]}; Physical Volume("fluid") = {top[1]};
EndIf
Transfinite Curve{:} = 3;
Transfinite Surface{:}; Recombine Surface{:}; Transfinite Volume{:};
If (dimension == 2)
  Periodic Curve{Abs(side[2])} = {Abs(side[3])} Translate {1, 0, 0};
ElseIf (dimension == 3)
  Periodic Surface{top[3]} = {top[5]} Translate {1, 0, 0};
EndIf

seed = 0; Mesh.SecondOrderLinear = 1;
Mesh dimension; Call SaveFormats;
SetOrder 2; Mesh.SaveParametric = 1; Call SaveFormats;
SetOrder 1; Mesh.SaveParametric = 0; Mesh.SecondOrderIncomplete = 1; SetOrder 2; Call SaveFormats;
SetOrder 1; PartitionMesh 2; Call SaveFormats;
