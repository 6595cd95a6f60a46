// The channel of Schäfer and Turek's benchmark, around a cylinder, in quadrilaterals of order 4.
//
//     gmsh -2 cylinder.geo -o cylinder.msh

centre = 0.2;
radius = 0.05;
height = 0.41;
length = 2.2;

// Four blocks lie between the cylinder and a square of the channel's height.
corner_x[] = {0, height, height, 0};
corner_y[] = {0, 0, height, height};
Point(9) = {centre, centre, 0};
For i In {0:3}
  angle = (2 * i - 3) * Pi / 4;
  Point(1 + i) = {centre + radius * Cos(angle), centre + radius * Sin(angle), 0};
  Point(5 + i) = {corner_x[i], corner_y[i], 0};
  Line(9 + i) = {1 + i, 5 + i};
EndFor
For i In {0:3}
  next = (i + 1) % 4;
  Circle(1 + i) = {1 + i, 9, 1 + next};
  Line(5 + i) = {5 + i, 5 + next};
  Curve Loop(1 + i) = {9 + i, 5 + i, -(9 + next), -(1 + i)};
  Plane Surface(1 + i) = {1 + i};
EndFor

// A fifth holds the wake.
Point(10) = {length, 0, 0};
Point(11) = {length, height, 0};
Line(13) = {6, 10};
Line(14) = {10, 11};
Line(15) = {7, 11};
Curve Loop(5) = {13, 14, -15, -6};
Plane Surface(5) = {5};

Transfinite Curve{1:8, 14} = 4;
Transfinite Curve{9:12} = 5 Using Progression 2;
Transfinite Curve{13, 15} = 9 Using Progression 1.15;
Transfinite Surface{1:5};
Recombine Surface{1:5};

Physical Curve("inlet", 1) = {8};
Physical Curve("outlet", 2) = {14};
Physical Curve("walls", 3) = {5, 7, 13, 15};
Physical Curve("cylinder", 4) = {1:4};
Physical Surface("fluid", 5) = {1:5};

Mesh.ElementOrder = 4;
Mesh.MshFileVersion = 4.1;
