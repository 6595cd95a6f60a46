"""Compiles the native kernels for one architecture, with no GPU.

The programs are those that the host layer asked the emulator for, in the tests that wrote the logs.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from programs import (
    SOURCES,
    define,
    formula_kinds,
    largest,
    most_varied,
    narrowest,
    recorded,
    seeded,
    shuffled,
    widest,
)

MATRIX_PRECISIONS = {
    **dict.fromkeys(["sm_80", "sm_90", "compute_90"], (64,)),
    **dict.fromkeys(["gfx90a", "gfx942", "gfx950"], (32, 64)),
    **dict.fromkeys(["gfx1030", "gfx1100"], ()),
}
SHAPES = {shape.__name__: shape for shape in (widest, narrowest, largest, seeded)}

parser = argparse.ArgumentParser()
parser.add_argument("architecture", choices=MATRIX_PRECISIONS)
parser.add_argument("records", help="the folder of the logs")
parser.add_argument("device", help="the emulated device that stands for the architecture")
parser.add_argument("--compiler", required=True, help="compile_cuda, compile_hip or Clang")
parser.add_argument("--objdump")
parser.add_argument(
    "--shapes", nargs="+", choices=SHAPES, required=True, help="which programs of each fused kernel"
)
options = parser.parse_args()
AMD = options.architecture.startswith("gfx")
PTX = options.architecture.startswith("compute")
WARP = 64 if options.architecture.startswith("gfx9") else 32
SHARED_LIMIT = {"sm_80": 163, "sm_90": 227, "compute_90": 227}.get(options.architecture, 64) * 1024


def output_of(*command, text=b""):
    done = subprocess.run(command, input=text, capture_output=True, check=False)
    if done.returncode:
        raise AssertionError(done.stderr.decode(errors="replace"))
    return done.stdout


def compile_with_clang(program):
    """With hip/compiler.c's options, and the keywords that hipRTC would define."""
    flags = re.findall(r'"(-(?:f|std=)[^"]+)"', (SOURCES / "native/hip/compiler.c").read_text())
    flags += [f"-D__{word}__=__attribute__(({word}))" for word in ("device", "global", "shared")]
    flags += [
        "-D__forceinline__=inline __attribute__((always_inline))",
        "-D__launch_bounds__(t,w)=__attribute__((amdgpu_flat_work_group_size(1,t),amdgpu_waves_per_eu(w)))",
        f"-DHX_WARP={WARP}",
        f"-I{SOURCES}",
        f"-I{SOURCES}/native/hip",
        f"--offload-arch={options.architecture}",
    ]
    mode = ["-xhip", "-O3", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--no-gpu-bundle-output", "-c"]
    return output_of(options.compiler, *mode, *flags, "-", "-o-", text=program.encode())


def compile_program(program):
    if "clang" in Path(options.compiler).name:
        return compile_with_clang(program)
    return output_of(options.compiler, options.architecture, str(WARP), text=program.encode())


def dump(binary, *what):
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        return output_of(options.objdump, *what, file.name).decode()


def disassemble(binary):
    return dump(binary, "-d")


def recorded_programs():
    """Those for sm_90 serve sm_80, which is offered the ones that fit its shared memory."""
    return recorded(options.records, options.device, SHARED_LIMIT)


def sample(programs):
    """A plain kernel has no launch shapes, and takes only the first."""
    if define(widest(programs), "HX_ELEMENTS"):
        return {SHAPES[shape](programs) for shape in options.shapes} | formula_kinds(programs)
    return {(most_varied if "hx_emitted" in widest(programs) else SHAPES[options.shapes[0]])(programs)}


def expression_kernel(bits, expression, shared_bytes=0):
    return compile_program(f"""
        #define HX_REAL_BITS {bits}
        #define HX_THREADS 64
        #define HX_RESIDENT_BLOCKS 1
        #define HX_SHARED_BYTES {shared_bytes}
        #include "native/kernels/target.h"
        struct one_arguments {{ real *x; }};
        HX_INLINE void one(const one_arguments &job) {{
          real *x = job.x + 3 * hx_thread();
          const real a = x[0], b = x[1], c = x[2];
          x[0] = {expression};
        }}
        HX_KERNEL(one)
    """)


class Compile(unittest.TestCase):
    def test_the_emulator_ran_every_kernel(self):
        sources = "".join(path.read_text() for path in (SOURCES / "native/kernels").glob("*.cu"))
        kernels = set(re.findall(r"\b(\w+)_arguments;", sources))
        programs = recorded_programs()
        matrix = {kernel for kernel in kernels if "matrix" in kernel}
        self.assertEqual({kernel for kernel, _ in programs} - matrix, kernels - matrix)
        self.assertTrue(matrix)
        for kernel in matrix:
            precisions = {bits for name, bits in programs if name == kernel}
            self.assertEqual(precisions, set(MATRIX_PRECISIONS[options.architecture]), kernel)

    def test_every_kernel_compiles(self):
        """In PTX, a sum or product that names no rounding could be fused by the driver."""
        count = 0
        for (kernel, _), programs in sorted(recorded_programs().items()):
            for program in sorted(sample(programs)):
                with self.subTest(program=program):
                    binary = compile_program(program)
                    self.assertIn(f"hx_{kernel}_kernel".encode(), binary)
                    if PTX:
                        self.assertIn(b".target sm_90\n", binary)
                        self.assertEqual(
                            re.findall(rb"\b(?:add|sub|mul)\.f(?:32|64)|\.(?:approx|ftz|full)\.", binary), []
                        )
                    count += 1
        self.assertGreater(count, 0)
        print(f"{count} programs compiled for {options.architecture}")

    @unittest.skipUnless(WARP == 64, "for AMD's matrix cores")
    def test_matrix_convection_holds_mfma_at_every_size(self):
        for bits in 32, 64:
            programs = shuffled(recorded_programs()["convection_matrix", bits])
            by_size = {define(program, "HX_N"): program for program in programs}
            for n in range(4, 13):
                with self.subTest(bits=bits, n=n):
                    self.assertIn(f"v_mfma_f{bits}_16x16x4", disassemble(compile_program(by_size[n])))

    def test_too_much_shared_memory_does_not_compile(self):
        with self.assertRaisesRegex(AssertionError, "shared memory passes the target's limit"):
            expression_kernel(64, "a", SHARED_LIMIT + 1)

    @unittest.skipIf("clang" in Path(options.compiler).name, "for the modules' own compilers")
    def test_an_architecture_that_the_compiler_lacks_is_named(self):
        unknown = "gfx9999" if AMD else "sm_10"
        with self.assertRaisesRegex(AssertionError, f"the GPU is {unknown}"):
            output_of(options.compiler, unknown, str(WARP), text=b" ")

    @unittest.skipIf(AMD, "for NVIDIA")
    def test_nvidia_rounds_each_operation(self):
        """There is no disassembler, so the code must be that of the intrinsics that are never fused."""
        for bits, letter in (64, "d"), (32, "f"):
            plain = expression_kernel(bits, "a * b + c")
            self.assertEqual(plain, expression_kernel(bits, f"__{letter}add_rn(__{letter}mul_rn(a, b), c)"))
            self.assertNotEqual(plain, expression_kernel(bits, "real_fma(a, b, c)"))
            self.assertEqual(
                expression_kernel(bits, "a / b"), expression_kernel(bits, f"__{letter}div_rn(a, b)")
            )

    @unittest.skipUnless(AMD, "for AMD")
    def test_amd_rounds_each_operation(self):
        fused = r"v_(pk_)?(fma|mad|mac)\w*_f(32|64)"
        for bits, root in (64, "__builtin_sqrt"), (32, "__builtin_sqrtf"):
            plain = disassemble(expression_kernel(bits, "a * b + c"))
            self.assertNotRegex(plain, fused)
            self.assertRegex(plain, rf"(?s)v_mul_f{bits}.*v_add_f{bits}")
            self.assertRegex(disassemble(expression_kernel(bits, "real_fma(a, b, c)")), fused)

            # The instructions for 1 / x and for roots are approximate, and must be followed by a correction.
            self.assertIn(f"v_div_fmas_f{bits}", disassemble(expression_kernel(bits, "a / b")))
            self.assertRegex(disassemble(expression_kernel(bits, f"{root}(a)")), fused)

    @unittest.skipUnless(AMD, "for AMD")
    def test_amd_keeps_subnormals(self):
        """Bits 16 to 19 of the descriptor's COMPUTE_PGM_RSRC1 are the modes of both precisions."""
        descriptor = dump(expression_kernel(32, "a * b"), "-s", "--section=.rodata")
        rsrc1 = bytes.fromhex(descriptor.strip().splitlines()[-1].split()[1])  # at byte 48 of 64
        self.assertEqual(rsrc1[2] & 0xF, 0xF, descriptor)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], "-v"])
