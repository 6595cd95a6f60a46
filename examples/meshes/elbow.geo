// A pipe of radius 1 that turns a right angle about the z axis, in second-order hexahedra.
//
//     gmsh -3 elbow.geo -o elbow.msh

bend = 3;   // the radius of the centre line
across = 2; // elements along a side of the core
radial = 1; // between the core and the wall
along = 5;

// The inlet, in the plane y = 0, is a square core with four blocks round it.
Point(9) = {bend, 0, 0};
For i In {0:3}
  angle = (2 * i + 1) * Pi / 4;
  Point(1 + i) = {bend + 0.55 * Cos(angle), 0, 0.55 * Sin(angle)};
  Point(5 + i) = {bend + Cos(angle), 0, Sin(angle)};
EndFor
For i In {0:3}
  next = (i + 1) % 4;
  Line(1 + i) = {1 + i, 1 + next};
  Circle(5 + i) = {5 + i, 9, 5 + next};
  Line(9 + i) = {1 + i, 5 + i};
EndFor
For i In {0:3}
  Curve Loop(1 + i) = {5 + i, -(9 + (i + 1) % 4), -(1 + i), 9 + i};
  Plane Surface(1 + i) = {1 + i};
EndFor
Curve Loop(5) = {1:4};
Plane Surface(5) = {5};
Transfinite Curve{1:8} = across + 1;
Transfinite Curve{9:12} = radial + 1;
Transfinite Surface{1:5};
Recombine Surface{1:5};

// Each sweep returns its far end, its volume, then its sides in the order of the curve loop.
For i In {1:5}
  swept[] = Extrude {{0, 0, 1}, {0, 0, 0}, Pi / 2} { Surface{i}; Layers{along}; Recombine; };
  outlet[i - 1] = swept[0];
  fluid[i - 1] = swept[1];
  If (i < 5)
    wall[i - 1] = swept[2];
  EndIf
EndFor

Physical Surface("inlet", 1) = {1:5};
Physical Surface("outlet", 2) = {outlet[]};
Physical Surface("wall", 3) = {wall[]};
Physical Volume("fluid", 4) = {fluid[]};

Mesh.ElementOrder = 2;
Mesh.MshFileVersion = 4.1;
