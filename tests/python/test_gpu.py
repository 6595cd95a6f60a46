"""CuPy and PyTorch on a real GPU. test_dlpack.py does the same with mocks.

As a program, it also runs the tests of arrays that stay on the device, or exits with 77 if there is none.
"""

import gc
import importlib.util
import sys
import unittest

import numpy as np
from hexact import Operator
from support import backends, helmholtz, in_threads, is_present, make_space, random


def has_gpu_and(module):
    return is_present("cuda") and importlib.util.find_spec(module)


class Gpu(unittest.TestCase):
    def setUp(self):
        self.op, self.u = helmholtz("cuda"), random(70)
        self.expected = (helmholtz("ref") @ self.u).tobytes()

    @unittest.skipUnless(has_gpu_and("cupy"), "needs CuPy and a GPU")
    def test_cupy_on_its_stream_and_in_a_graph(self):
        import cupy

        with cupy.cuda.Stream(non_blocking=True) as stream:
            u = cupy.asarray(self.u)
            out = self.op @ u
            self.assertEqual((self.op.context.stream, out.get().tobytes()), (stream.ptr, self.expected))
            stream.begin_capture()
            self.op.apply(u, out)
            graph = stream.end_capture()
            for _ in range(2):
                out.fill(0)
                graph.launch()
                self.assertEqual(out.get().tobytes(), self.expected)

    @unittest.skipUnless(has_gpu_and("torch"), "needs PyTorch and a GPU")
    def test_torch_on_its_stream(self):
        import torch

        stream = torch.cuda.Stream()
        with torch.cuda.stream(stream):
            out = self.op @ torch.from_numpy(self.u).cuda()
            self.assertTrue(out.is_cuda)
            self.assertEqual(
                (self.op.context.stream, out.cpu().numpy().tobytes()), (stream.cuda_stream, self.expected)
            )

    @unittest.skipUnless(has_gpu_and("cupy"), "needs CuPy and a GPU")
    def test_cupy_may_drop_its_stream(self):
        import cupy

        u = cupy.asarray(self.u)
        for following in u, self.u:
            with cupy.cuda.Stream():
                self.op @ u
            gc.collect()
            self.assertEqual(cupy.asnumpy(self.op @ following).tobytes(), self.expected)
        self.op.context.stream = cupy.cuda.Stream()
        self.assertEqual((self.op @ self.u).tobytes(), self.expected)
        self.assertEqual((self.op @ u).get().tobytes(), self.expected)

    @unittest.skipUnless(has_gpu_and("cupy"), "needs CuPy and a GPU")
    def test_threads_share_an_operator_from_their_own_streams(self):
        import cupy

        op = Operator.helmholtz(make_space("cuda", (24, 24, 24)), diffusion=1)

        def count_wrong(number):
            u = cupy.full(op.shape[0], 1.0)
            u[::7] = number
            expected, out = op @ u, cupy.empty_like(u)
            given, result = op.context.borrow(u), op.context.borrow(out)
            cupy.cuda.Device().synchronize()
            wrong = 0
            with cupy.cuda.Stream.ptds if number % 2 else cupy.cuda.Stream(non_blocking=True):
                for _ in range(50):
                    out.fill(np.nan)
                    op.apply(given, result)
                    wrong += not bool((out == expected).all())
            return wrong

        self.assertEqual(in_threads(count_wrong, 4), [0] * 4)

    @unittest.skipUnless(has_gpu_and("jax") and has_gpu_and("cupy"), "needs JAX, CuPy and a GPU")
    def test_an_array_of_jax_is_an_input(self):
        import cupy
        import jax

        jax.config.update("jax_enable_x64", True)
        out = self.op.apply(jax.numpy.asarray(self.u), cupy.empty(70))
        self.assertEqual(out.get().tobytes(), self.expected)


if __name__ == "__main__":
    print("The back ends are", *backends(), flush=True)
    if backends() == ["cpu"]:
        sys.exit(77)
    unittest.main(None, argv=[sys.argv[0], "-v", "test_gpu", "test_resident", "test_steps"])
