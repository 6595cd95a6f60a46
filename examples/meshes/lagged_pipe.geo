// A quarter of the section of a steel pipe in a wool jacket, in second-order quadrilaterals.
//
//     gmsh -2 lagged_pipe.geo -o lagged_pipe.msh

radius[] = {1, 1.5, 2.5};

Point(7) = {0, 0, 0};
For i In {0:2}
  Point(1 + i) = {radius[i], 0, 0};
  Point(4 + i) = {0, radius[i], 0};
  Circle(1 + i) = {1 + i, 7, 4 + i};
EndFor
For i In {0:1}
  Line(4 + i) = {1 + i, 2 + i};
  Line(6 + i) = {4 + i, 5 + i};
  Curve Loop(1 + i) = {4 + i, 2 + i, -(6 + i), -(1 + i)};
  Plane Surface(1 + i) = {1 + i};
EndFor
Transfinite Curve{1:3} = 7;
Transfinite Curve{4:7} = 3;
Transfinite Surface{1:2};
Recombine Surface{1:2};

Physical Curve("bore", 1) = {1};
Physical Curve("skin", 2) = {3};
Physical Surface("steel", 3) = {1};
Physical Surface("wool", 4) = {2};

Mesh.ElementOrder = 2;
Mesh.MshFileVersion = 4.1;
