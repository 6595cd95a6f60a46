// One-dimensional points, weights and Lagrange tables on [-1,1], from + - * / and fma alone.
#ifndef HX_CORE_ELEMENT_TABLES_H
#define HX_CORE_ELEMENT_TABLES_H

// n ascending points, symmetric to the bit, and their weights (which may be NULL).
void hx_gauss(int n, double *points, double *weights);   // n >= 1; exact to degree 2n - 1
void hx_lobatto(int n, double *points, double *weights); // n >= 2; exact to degree 2n - 3

// n >= 2 evenly spaced points.
void hx_uniform(int n, double *points);

// values[q][i] = l_i(points[q]) and derivatives[q][i] = l_i'(points[q]), for the Lagrange polynomials l_i
// on the nodes. Either table may be NULL. At a node the values are exactly 1 and +0.
void hx_lagrange(int node_count, const double *nodes, int point_count, const double *points, double *values,
                 double *derivatives);

#endif
