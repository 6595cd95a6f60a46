// A face is its element, seen in a frame of its own: the axes along the face in ascending order, and last the
// one across it, running inward. So every face lies at -1 on its last axis, and one basis serves all sides.
#ifndef HX_CORE_ELEMENT_FACE_H
#define HX_CORE_ELEMENT_FACE_H

#include "core/element/basis.h"
#include "core/element/patch.h"

// The whole element, in the frame of a side.
static inline hx_patch hx_face_frame(int dimension, int64_t element, int side) {
  hx_patch frame = hx_patch_facet(dimension, element, side);
  frame.axis[dimension - 1] = (uint8_t)(1 << side / 2);
  return frame;
}

// Whether that frame is left-handed, so that det is negative in it.
static inline bool hx_face_is_mirrored(int dimension, int side) {
  return (dimension - 1 - side / 2 + side % 2) % 2;
}

// The basis on the faces of a Lagrange basis, or NULL after a failure. It refuses nodes that are not
// symmetric.
hx_basis *hx_basis_make_face(const hx_basis *basis);

// Turns an interpolant that nothing has used yet into that of its faces.
void hx_basis_become_face(hx_basis *basis);

// Runs a job on a face's basis, without adding, for the modes whose bits are set. They lie
// point_strides.direction apart.
void hx_run_face_basis(hx_scratch s, unsigned modes, const hx_basis_job *job);

#endif
