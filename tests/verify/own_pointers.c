// A CUDA program with its own memory and its own non-blocking stream, on the back end in HEXACT_BACKEND.
//
// The same work runs on host memory under ref, and all of the two memories must then be equal. The program's
// own copies are held back on the stream, so a call that is out of stream order reads the wrong data.
#include "hexact.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CELLS = 3, N = 4, SIDE = CELLS * (N - 1) + 1, NODES = SIDE * SIDE * SIDE };
enum { POINTS = CELLS * CELLS * CELLS * N * N * N, SKIPPED = 77 };
enum { U, AU, P, R, X, B, SOLUTION, SPARE, VECTORS };
enum { VX, VY, VZ, FIELD, CONVECTED, FIELDS };

typedef struct {
  double vector[VECTORS][NODES], field[FIELDS][POINTS], dot, rr, alpha[2];
  hx_sum accumulator;
} arrays;

typedef struct {
  hx_context *context;
  hx_memory memory;
  cudaStream_t stream;
  arrays *data; // in that memory
  hx_operator *op;
  hx_vector *vector[VECTORS], *field[FIELDS];
  int callbacks;
} program;

static void require(bool good, const char *cause) {
  if (good) return;
  fprintf(stderr, "own_pointers: %s\n", cause);
  exit(1);
}

static void cuda(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }
static void hx(const program *p, hx_status status) { require(!status, hx_context_message(p->context)); }

static void dawdle(void *unused) {
  (void)unused;
  nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

static void copy_late(const program *p, void *to, const void *from, size_t bytes) {
  if (p->memory == HX_HOST) {
    memcpy(to, from, bytes);
    return;
  }
  cuda(cudaLaunchHostFunc(p->stream, dawdle, NULL));
  cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, p->stream));
}

static hx_status apply(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  program *p = user;
  require(count == 1 && stream == p->stream, "the callback did not get the program's stream");
  p->callbacks++;
  const hx_status status = hx_operator_apply(p->op, in[0], p->vector[SPARE]);
  copy_late(p, hx_vector_data(out[0]), p->data->vector[SPARE], sizeof p->data->vector[SPARE]);
  return status;
}

static void take_steps(const program *p) {
  hx_vector *const *v = p->vector;
  arrays *data = p->data;
  const hx_scalars alpha = {data->alpha, p->memory}, beta = {&data->dot, p->memory};
  hx(p, hx_step_dot(1, &v[U], &v[AU], NULL, (hx_total){&data->dot, &data->accumulator, p->memory}));
  hx(p, hx_step_direction(1, beta, &v[P], &v[R], &v[P]));
  hx(p, hx_step_residual(1, alpha, &v[AU], &v[R], v[U], (hx_total){&data->rr, NULL, p->memory}));
  hx(p, hx_step_solution(1, 2, alpha, &v[P], &v[X]));
  hx(p, hx_vector_multiply(v[X], v[U], v[X]));
}

static void run(program *p, const char *backend, const arrays *start, arrays *end) {
  const hx_status opened = hx_context_create(backend, &p->context);
  hx(p, opened);
  hx(p, hx_context_set_stream(p->context, p->stream));
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx(p, hx_mesh_box(p->context, &(hx_box_options){.cells = {CELLS, CELLS, CELLS}, .warp = 0.5}, &mesh));
  hx(p, hx_space_create(mesh, &(hx_space_options){.degree = N - 1, .quadrature = HX_LOBATTO}, &space));
  hx(p, hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mass = 10}, &p->op));
  hx(p, hx_operator_prepare(p->op));
  for (int n = 0; n < VECTORS; n++)
    hx(p, hx_vector_borrow(p->context, HX_F64, NODES, p->memory, p->data->vector[n], &p->vector[n]));
  for (int n = 0; n < FIELDS; n++)
    hx(p, hx_vector_borrow(p->context, HX_F64, POINTS, p->memory, p->data->field[n], &p->field[n]));

  copy_late(p, p->data, start, sizeof *start);
  hx(p, hx_operator_apply(p->op, p->vector[U], p->vector[AU]));
  copy_late(p, p->data->field[FIELD], p->data->vector[AU], sizeof p->data->vector[AU]);
  hx(p, hx_space_convect(space, &p->field[VX], 1, &p->field[FIELD], &p->field[CONVECTED]));
  take_steps(p);
  const hx_cg_options options = {.apply = apply, .user = p, .rtol = 1e-6};
  hx(p, hx_cg_solve(&options, 1, &p->vector[B], &p->vector[SOLUTION], NULL));
  copy_late(p, end, p->data, sizeof *end);
  if (p->memory == HX_DEVICE) cuda(cudaStreamSynchronize(p->stream));

  for (int n = 0; n < VECTORS; n++) hx_release(p->vector[n]);
  for (int n = 0; n < FIELDS; n++) hx_release(p->field[n]);
  hx_release(p->op);
  hx_release(space);
  hx_release(mesh);
}

int main(void) {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    puts("there is no NVIDIA GPU");
    return SKIPPED;
  }
  static arrays on_host, expected;
  program host = {.memory = HX_HOST, .data = &on_host}, device = {.memory = HX_DEVICE};
  arrays *start = NULL, *got = NULL; // pinned, so that copies do not wait
  cuda(cudaMallocHost((void **)&start, sizeof *start));
  cuda(cudaMallocHost((void **)&got, sizeof *got));
  cuda(cudaMalloc((void **)&device.data, sizeof *device.data));
  cuda(cudaStreamCreateWithFlags(&device.stream, cudaStreamNonBlocking));
  *start = (arrays){.alpha = {0.3, -0.7}};
  for (int i = 0; i < VECTORS * NODES; i++) start->vector[i / NODES][i % NODES] = i * 37 % 101 / 101.0;
  for (int i = 0; i < FIELDS * POINTS; i++) start->field[i / POINTS][i % POINTS] = i * 53 % 103 / 103.0;

  run(&host, "ref", start, &expected);
  run(&device, NULL, start, got);
  require(memcmp(got, &expected, sizeof expected) == 0, "the bits differ from ref's");
  require(device.callbacks == host.callbacks, "the callback did not run as often as under ref");
  printf("%s equals ref, with %d callbacks\n", hx_context_backend(device.context), device.callbacks);
  hx_release(host.context);
  hx_release(device.context);
  cuda(cudaStreamDestroy(device.stream));
  cuda(cudaFree(device.data));
  cuda(cudaFreeHost(start));
  cuda(cudaFreeHost(got));
  return 0;
}
