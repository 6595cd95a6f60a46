"""DLPack, devices and streams, with mock producers on the emulator, whose device memory is the host's."""

import contextlib
import ctypes as ct
import itertools
import os
import struct
import sys
import tempfile
import threading
import types
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from hexact import Form
from support import helmholtz, in_threads, make_space, random

CPU, CUDA, CUDA_HOST, METAL, ROCM, MANAGED = 1, 2, 3, 8, 10, 13
READ_ONLY, IS_COPIED = 1, 2
NAMES = b"dltensor", b"dltensor_versioned"  # a capsule does not copy its name
new_capsule = ct.PYFUNCTYPE(ct.py_object, ct.c_void_p, ct.c_char_p, ct.c_void_p)(
    ("PyCapsule_New", ct.pythonapi)
)
EMULATOR = Path(os.environ.get("HEXACT_MODULE_DIR", ""), "libhexact_emulated_cuda.so").exists()


class Producer:
    """A flat array of doubles, which starts one entry into its memory. It packs dlpack.h's structs by hand."""

    def __init__(self, values, device=(CPU, 0), flags=0, version=(1, 1)):
        self.memory = np.concatenate([[np.nan], values])
        self.values, self.place, self.flags, self.version = self.memory[1:], device, flags, version
        self.shape, self.dtype, self.streams, self.structs = (len(values),), np.dtype(float), [], []

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, *, stream=None, max_version=None):
        if self.flags & READ_ONLY and max_version is None:
            raise BufferError("only DLPack 1 can say that it is read-only")
        self.streams.append(stream)
        extents = np.array(self.shape, np.int64)
        tensor = (self.memory.ctypes.data, *self.place, 1, 2, 64, 1, extents.ctypes.data, 0, 8)
        if max_version is None:
            packed = struct.pack("PiiiBBHPPQ PP", *tensor, 0, 0)
        else:
            packed = struct.pack("IIPPQ PiiiBBHPPQ", *self.version, 0, 0, self.flags, *tensor)
        self.structs += [extents, ct.create_string_buffer(packed)]
        return new_capsule(self.structs[-1], NAMES[max_version is not None], None)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)


class Capsules(unittest.TestCase):
    def setUp(self):
        self.op, self.u = helmholtz(), random(70)

    def test_both_versions_and_read_only_inputs(self):
        for given in (
            OldProducer(self.u),
            Producer(self.u, flags=READ_ONLY),
            Producer(self.u, flags=IS_COPIED),
            Producer(self.u, (CUDA_HOST, 0), version=(1, 99)),
        ):
            out = self.op.apply(given, Producer(np.zeros(70)))
            self.assertEqual((out.values.tobytes(), given.streams), ((self.op @ self.u).tobytes(), [None]))

    def test_no_result_goes_into_what_is_read_only_or_a_copy(self):
        for flags in READ_ONLY, IS_COPIED:
            out = Producer(np.zeros(70), flags=flags)
            for target in out, self.op.context.borrow(out):
                self.assertRaisesRegex(ValueError, "out is read-only", self.op.apply, self.u, target)
                self.assertRaisesRegex(ValueError, "x is read-only", self.op.solve, self.u, target)
            self.assertFalse(out.values.any())

    def test_what_cannot_be_read_is_refused(self):
        borrow = self.op.context.borrow
        self.assertRaisesRegex(TypeError, "DLPack 2.0", borrow, Producer(self.u, version=(2, 0)))
        self.assertRaisesRegex(TypeError, "device type 8", borrow, Producer(self.u, (METAL, 0)))
        self.assertRaisesRegex(ValueError, "CUDA device 0", borrow, Producer(self.u, (CUDA, 0)))
        given = Producer(self.u, (CUDA, 0))
        given.__dlpack_device__ = lambda: (CPU, 0)
        self.assertRaisesRegex(TypeError, "different devices", borrow, given)
        given.__dlpack__ = lambda **_: 4096
        self.assertRaisesRegex(TypeError, "capsule", borrow, given)


class State(threading.local):
    """Of a mock of CuPy or PyTorch. Like them, it has a current device, and a current stream on each."""

    def __init__(self):
        self.device, self.streams = 0, [types.SimpleNamespace(ptr=0, cuda_stream=0)] * 2


class Mocks:
    def __init__(self, log, kind):
        self.state, addresses = (state := State()), itertools.count(0x100, 0x100)

        def note(event):
            if log.exists():  # a stream may outlive its test
                with log.open("a") as file:
                    print(event, file=file)

        class Device:
            def __init__(self, number):
                self.id = self.index = number

            def __enter__(self):
                self.before, state.device = state.device, self.id

            def __exit__(self, *_):
                state.device = self.before

            def synchronize(self):
                note("wait device")

        class Stream:
            def __init__(self, address=None):
                self.ptr = self.cuda_stream = address or next(addresses)

            def __enter__(self):
                self.before, state.streams[state.device] = state.streams[state.device], self
                return self.ptr

            def __exit__(self, *_):
                state.streams[state.device] = self.before

            def __del__(self):
                if self.ptr != 2:
                    note(f"destroy {self.ptr:#x}")

        class Array(Producer):
            def __init__(self, values):
                super().__init__(values, (kind, state.device))

            device = property(lambda self: Device(self.place[1]))

        class Tensor(Producer):
            __init__ = lambda self, values: Producer.__init__(self, values, (kind, state.device))
            device = Array.device

            def __dlpack__(self, **options):
                if self.place[1] != state.device:
                    raise BufferError("the tensor is not on the current device")
                return super().__dlpack__(**options)

            def new_empty(self, shape):
                with self.device:
                    return Tensor(np.empty(shape))

        space = types.SimpleNamespace
        self.Device, self.Stream, self.Array, self.Tensor = Device, Stream, Array, Tensor
        self.modules = {
            "cupy": space(
                __name__="cupy",
                ndarray=Array,
                empty=lambda shape, _: Array(np.empty(shape)),
                cuda=space(get_current_stream=lambda: state.streams[state.device]),
            ),
            "torch": space(
                __name__="torch",
                Tensor=Tensor,
                cuda=space(
                    current_device=lambda: state.device,
                    device=lambda device: device,
                    current_stream=lambda device: state.streams[device.id],
                ),
            ),
        }


@unittest.skipUnless(EMULATOR, "there is no emulator")
class Devices(unittest.TestCase):
    def start(self, backend, kind):
        """Gives an operator that has run once, so that it allocates no more."""
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
        self.gpu = Mocks(self.log, kind)
        stack.enter_context(mock.patch.dict(sys.modules, self.gpu.modules))
        op, self.u = helmholtz(backend), random(70)
        self.expected = (helmholtz("ref") @ self.u).tobytes()
        self.assertEqual((op @ self.u).tobytes(), self.expected)
        stack.enter_context(mock.patch.dict(os.environ, HEXACT_EMULATOR_LOG=str(self.log)))
        self.log.touch()
        return op

    def events(self):
        """What happened to streams since this was last called, with no repeats."""
        lines = [line for line in self.log.read_text().splitlines() if not line.startswith("launch")]
        self.log.write_text("")
        return [line for line, _ in itertools.groupby(lines)]

    def test_an_array_must_be_on_the_context_s_device(self):
        for backend, own, others in [
            ("emulated_cuda", [(CUDA, 0), (MANAGED, 0), (MANAGED, 1)], [(CUDA, 1), (ROCM, 0)]),
            ("verify:emulated_hip:1", [(ROCM, 1)], [(ROCM, 0), (CUDA, 1), (MANAGED, 0)]),
        ]:
            with mock.patch.dict(os.environ, HEXACT_BACKEND=backend):
                ops = self.start(backend, None), helmholtz(None)
            for op, device in itertools.product(ops, own):
                given = Producer(self.u, device, READ_ONLY)
                out = op.apply(given, OldProducer(np.zeros(70), device))
                default_stream = 0 if device[0] == ROCM else 1
                self.assertEqual((out.values.tobytes(), given.streams), (self.expected, [default_stream]))
            for op, device in itertools.product(ops, others):
                self.assertRaisesRegex(
                    ValueError,
                    f"u is on .* device {device[1]}, but",
                    op.apply,
                    Producer(self.u, device),
                    self.u,
                )

    def test_results_and_streams_are_those_of_the_array_s_device(self):
        op = self.start("emulated_hip:1", ROCM)
        for kind in self.gpu.Array, self.gpu.Tensor:
            with self.gpu.Device(1):
                given, stream = kind(self.u), self.gpu.Stream().__enter__()
            out = op @ given
            self.assertEqual((type(out), out.place, op.context.stream), (kind, (ROCM, 1), stream))
            self.assertEqual((out.values.tobytes(), given.streams), (self.expected, [-1]))

    def test_a_stream_lives_until_the_context_has_left_it(self):
        op = self.start("emulated_cuda", CUDA)
        for kind, address in (self.gpu.Array, "0x100"), (self.gpu.Tensor, "0x200"):
            with self.gpu.Stream():
                op @ kind(self.u)
            self.assertEqual(self.events(), [f"queue {address}"])
            op @ kind(self.u)
            self.assertEqual(self.events(), [f"wait {address}", f"destroy {address}"])
        op.context.stream = self.gpu.Stream()
        op.context.synchronize()
        self.assertEqual((op.context.stream, self.events()), (0x300, ["wait 0x300"]))
        del op
        self.assertEqual(self.events(), ["destroy 0x300"])

    def test_a_vector_follows_the_current_stream_unless_one_was_chosen(self):
        op = self.start("emulated_cuda", CUDA)
        given, out = (op.context.borrow(self.gpu.Array(self.u)) for _ in range(2))
        with self.gpu.Stream():
            op.apply(given, out)
            self.assertEqual(self.events(), ["queue 0x100"])
            op.context.stream = 0x5000
            op.apply(given, out)
            self.assertEqual(self.events(), ["wait 0x100", "queue 0x5000"])

    def test_a_form_follows_the_stream_of_its_bound_field(self):
        self.start("emulated_cuda", CUDA)
        form = Form(make_space("emulated_cuda"), "field k\n nodes twice: 2 * k")
        form.bind("k", self.gpu.Array(self.u))
        with self.gpu.Stream() as stream:
            np.testing.assert_array_equal(form.evaluate("twice"), 2 * self.u)
            self.assertEqual(form.context.stream, stream)

    def test_threads_each_have_their_stream(self):
        op = self.start("emulated_cuda", CUDA)
        given, out = (op.context.borrow(self.gpu.Array(self.u)) for _ in range(2))

        def work(_):
            with self.gpu.Stream(2):  # the per-thread default stream
                op.apply(given, out)

        work(0)
        in_threads(work, 1)
        self.assertEqual(self.events(), ["queue 0x2", "wait device", "queue 0x2"])

    def test_other_libraries_are_awaited_and_get_finished_results(self):
        op = self.start("emulated_cuda", CUDA)
        with self.gpu.Stream():
            op.context.borrow(self.gpu.Array(self.u))
        given = Producer(self.u, (CUDA, 0))
        vector, out = op.context.borrow(given), Producer(self.u, (CUDA, 0))
        op.apply(vector, out)
        self.assertEqual((given.streams, self.events()), ([0x100, 0x100], ["queue 0x100", "wait 0x100"]))
        op.context.stream = 0x5000  # now the order is the caller's affair
        self.events()
        op.apply(vector, out)
        self.assertEqual((out.streams, self.events()), ([0x100, 0x5000], ["queue 0x5000"]))

    def test_arrays_on_two_streams(self):
        op = self.start("emulated_cuda", CUDA)
        theirs = self.gpu.Stream()
        self.gpu.modules["torch"].cuda.current_stream = lambda _: theirs
        with self.gpu.Stream():
            op.apply(self.gpu.Array(self.u), self.gpu.Tensor(self.u))
            self.assertEqual(self.events()[-3:], ["wait 0x200", "queue 0x100", "wait 0x100"])
