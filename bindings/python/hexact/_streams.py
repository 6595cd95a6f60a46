"""A context's GPU and stream, and how its work is ordered with that of other libraries."""

import ctypes as ct
import re
import sys
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._arguments import integer
from ._dlpack import CUDA, CUDA_MANAGED, NO_WAIT, ROCM, Tensor, export

PER_THREAD = 2  # CUDA's and HIP's name for a stream that is another one in each thread


class Stream(NamedTuple):
    address: int = 0
    owner: object = None  # whose finaliser may destroy it


def stream_of(given: Any) -> Stream:
    """From an address, or from a stream of PyTorch, of CuPy or with CUDA's protocol."""
    if given is None or isinstance(given, ct.c_void_p):
        address = given.value if given else 0
    elif hasattr(given, "__cuda_stream__"):
        address = given.__cuda_stream__()[1]
    else:
        address = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    return Stream(integer("stream", address, ct.c_size_t), given)


class Torch:
    @staticmethod
    def export(array: Any, name: str) -> Tensor:
        cuda = sys.modules["torch"].cuda
        if cuda.current_device() == array.device.index:
            return export(array, name, NO_WAIT)
        with cuda.device(array.device):  # it exports from no other
            return export(array, name, NO_WAIT)

    @staticmethod
    def current_stream(array: Any) -> Stream:
        stream = sys.modules["torch"].cuda.current_stream(array.device)
        return Stream(stream.cuda_stream, stream)

    @staticmethod
    def wait_for_device(array: Any) -> None:
        sys.modules["torch"].cuda.synchronize(array.device)

    @staticmethod
    def empty_beside(array: Any, shape: Sequence[int]) -> Any:
        return array.new_empty(shape)


class CuPy:
    @staticmethod
    def export(array: Any, name: str) -> Tensor:
        return export(array, name, NO_WAIT)

    @staticmethod
    def current_stream(array: Any) -> Stream:
        with array.device:
            stream = sys.modules["cupy"].cuda.get_current_stream()
        return Stream(stream.ptr, stream)

    @staticmethod
    def wait_for_device(array: Any) -> None:
        array.device.synchronize()

    @staticmethod
    def empty_beside(array: Any, shape: Sequence[int]) -> Any:
        with array.device:
            return sys.modules["cupy"].empty(shape, array.dtype)


Library = type[Torch] | type[CuPy]


def library_of(array: object) -> Library | None:
    if isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return CuPy
    return Torch if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())) else None


class Device:
    """Where a context works. The stream is changed under the context's lock."""

    def __init__(self) -> None:
        self.kinds: list[int] = []  # DLPack's; none for a back end on the host
        self.number, self.name = 0, "on the host"
        self.stream = Stream()
        self.by_hand = False  # whether the caller chose it, and has borrowed nothing of CuPy or PyTorch since
        self.thread = threading.get_ident()  # the last to use PER_THREAD

    def identify(self, backend: str, request: str, takes_turns: bool) -> None:
        """For a back end on a GPU, which was asked for as NAME or NAME:N. omp serves either vendor.

        Ranks that name no GPU take those of their host in turn, and then its number is not known here.
        """
        ordinal = re.search(r":(\d+)$", request)
        self.kinds = (
            [CUDA] if backend.endswith("cuda") else [ROCM] if backend.endswith("hip") else [CUDA, ROCM]
        )
        self.number = int(ordinal[1]) if ordinal else 0
        self.name = f"{backend}:{self.number}"
        if takes_turns and not ordinal:
            self.number, self.name = (
                -1,
                f"on any of the host's GPUs: on several ranks, name it as {backend}:N",
            )

    def check(self, name: str, kind: int, number: int) -> None:
        is_managed = kind == CUDA_MANAGED  # such memory belongs to no one device
        if (CUDA if is_managed else kind) not in self.kinds or (number != self.number and not is_managed):
            vendor = "ROCm" if kind == ROCM else "CUDA"
            raise ValueError(f"{name} is on {vendor} device {number}, but the context is {self.name}")

    def follow(self, library: Library, array: object) -> int:
        """Moves to the current stream of the array's library, and returns its address."""
        stream = library.current_stream(array)
        if stream.address != self.stream.address:
            self.stream = stream
        if stream.address == PER_THREAD and self.thread != threading.get_ident():
            library.wait_for_device(array)  # no thread can name another's stream
            self.thread = threading.get_ident()
        return stream.address

    def number_for(self, kind: int) -> int:
        """The stream as DLPack names it. For CUDA, 0 is forbidden and 1 is the default."""
        return self.stream.address or (0 if kind == ROCM else 1)
