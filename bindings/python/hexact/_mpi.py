"""Contexts on a communicator of mpi4py."""

import ctypes as ct
import functools
import sys
from pathlib import Path
from typing import Any

from ._arguments import wrong_type
from ._library import Error, lib, mpi_calls

CONSTRUCTOR = "hx_context_create_mpi_fortran"


@functools.cache
def load() -> None:
    path = Path(lib._name).with_name("libhexact_mpi.so")
    if not path.exists():
        raise Error(
            "this hexact has no MPI: install MPI and METIS (Debian: libopenmpi-dev libmetis-dev), and build it again"
        )
    library, module = ct.CDLL(str(path)), sys.modules["mpi4py.MPI"]
    ours = ct.create_string_buffer(1 << 16)  # far past any MPI_MAX_LIBRARY_VERSION_STRING
    library.MPI_Get_library_version(ours, ct.byref(ct.c_int()))
    names = [
        " ".join(text.strip("\0").split()) for text in (ours.value.decode(), module.Get_library_version())
    ]
    if names[0] != names[1]:  # then the handles of one mean nothing to the other
        raise Error(f"hexact is built on {names[0]:.40}, but mpi4py on {names[1]:.40}: build both on one MPI")
    constructor = getattr(library, CONSTRUCTOR)
    constructor.argtypes = ct.c_char_p, ct.c_int, ct.c_void_p
    mpi_calls[CONSTRUCTOR] = constructor


def handle_of(comm: Any) -> int:
    """The communicator as Fortran has it, which is an integer under any MPI."""
    module = sys.modules.get("mpi4py.MPI")
    if module is None or not isinstance(comm, module.Intracomm):
        raise wrong_type("comm", comm, "an mpi4py.MPI.Intracomm")
    if not module.Is_initialized() or module.Is_finalized():
        raise ValueError("MPI is not running")
    load()
    return int(comm.py2f())
