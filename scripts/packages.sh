# shellcheck shell=bash
# What hexact needs from the machine, and how scripts/run and scripts/test get it. Source this file.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
toolchain=$root/.toolchain # what Debian does not have
PATH=$PATH:$toolchain/python/bin

# One line a part, with these columns:
#   set       build (always), nvidia or amd (where there is such a GPU, and for tests), omp (where it is
#             the back end, and for tests), mpi (for tests), test, sanitize, abi, arm (CI's cross build),
#             others (CI's second MPI and second hipRTC), lint
#   name      for messages
#   probe     a command that succeeds if the part is there
#   Debian    its packages
#   conda     the same from conda-forge, for users without root
#   fetch     a command that installs it under .toolchain/ if apt could not
parts=(
  "build  | C compiler   | has_compiler                | gcc libc6-dev      | c-compiler  |"
  "build  | CMake        | has cmake                   | cmake              | cmake       |"
  "build  | Ninja        | has ninja                   | ninja-build        | ninja       |"
  "build  | xxHash       | has_header xxhash.h         | libxxhash-dev      | xxhash      |"
  "build  | BLIS         | has_header blis.h blis/blis.h | libblis-serial-dev | blis      |"
  "build  | libpng       | has_header png.h            | libpng-dev         | libpng zlib |"
  "build  | HDF5         | has_header hdf5.h hdf5/serial/hdf5.h | libhdf5-dev | hdf5 |"
  "nvidia | CUDA         | find_cuda                   | nvidia-cuda-dev    | cuda-nvrtc-dev cuda-cudart-dev | fetch_cuda"
  "amd    | HIP          | has_hip                     | libamdhip64-dev    |             |"
  "omp    | Clang 19     | has_offload                 | clang-19 libomp-19-dev clang-tools-19 lld-19 llvm-19 | |"
  "omp    | CUDA 12 ptxas | has_ptxas_12               |                    | cuda-nvcc-tools=12 | fetch_ptxas_12"
  "mpi    | MPI          | has_mpi                     | libopenmpi-dev openmpi-bin | openmpi |"
  "mpi    | METIS        | has_header metis.h          | libmetis-dev       | metis       |"
  "test   | C++ compiler | has c++                     | g++                | cxx-compiler |"
  "test   | cmocka       | has_header cmocka.h         | libcmocka-dev      | cmocka      |"
  "test   | Gmsh         | has gmsh                    | gmsh               | gmsh        |"
  "test   | MPFR         | has_header mpfr.h           | libmpfr-dev        | mpfr        |"
  "test   | Python       | has python3                 | python3            | python      |"
  "test   | SciPy        | python_with scipy           | python3-scipy      | scipy       |"
  "test   | meshio       | python_with meshio          | python3-meshio     | meshio      |"
  "test   | h5py         | python_with h5py            | python3-h5py       | h5py        |"
  "test   | Matplotlib   | python_with matplotlib      | python3-matplotlib | matplotlib-base |"
  "test   | mpi4py       | python_with mpi4py          | python3-mpi4py     | mpi4py      |"
  "test   | VTK          | python_with vtkmodules      | python3-vtk9       | vtk         |"
  "test   | Fortran      | has gfortran                | gfortran           | fortran-compiler |"
  "test   | pkg-config   | has pkg-config              | pkgconf            | pkg-config  |"
  "test   | PETSc        | pkg-config --exists PETSc   | libpetsc-real-dev  | petsc       |"
  "test   | Locales      | test -f /usr/share/i18n/locales/de_DE | locales |             |"
  "sanitize | Sanitizers | has_sanitizers              | clang-19 libclang-rt-19-dev libomp-19-dev llvm-19 | |"
  "abi    | libabigail   | has abidiff                 | abigail-tools      | libabigail  |"
  "abi    | Python       | has python3                 | python3            | python      |"
  "arm    | GCC for Arm  | has aarch64-linux-gnu-gcc   | gcc-aarch64-linux-gnu libc6-dev-arm64-cross | |"
  "arm    | QEMU         | has qemu-aarch64            | qemu-user          |             |"
  "others | MPICH        | in_toolchain mpich/bin/mpiexec |           |             | fetch_conda mpich mpich"
  "others | hipRTC 6     | in_toolchain rocm6/lib/libhiprtc.so |      |             | fetch_conda rocm6 hip-runtime-amd=6.3"
  "lint   | venv         | python_with scipy, ensurepip | python3-venv      |             |"
  "lint   | Git          | has git                     | git                | git         |"
  "lint   | clang-format | has clang-format-19         | clang-format-19    |             |"
  "lint   | clang-tidy   | has run-clang-tidy-19       | clang-tidy-19      |             |"
  "lint   | ShellCheck   | has shellcheck              | shellcheck         | shellcheck  |"
  "lint   | mypy         | has mypy                    | mypy               | mypy        |"
  "lint   | Ruff         | has ruff                    |                    | ruff        | fetch_wheels python ruff==0.17.5"
)

say() { printf 'hexact: %s\n' "$*" >&2; }

has() { command -v "$1" >/dev/null; }

# Whether the compiler finds any of these headers.
has_header() {
  local header
  for header; do
    "${CC:-cc}" -E -x c ${CONDA_PREFIX:+"-I$CONDA_PREFIX/include"} -include "$header" /dev/null &>/dev/null && return
  done
  return 1
}

in_toolchain() { [[ -e $toolchain/$1 ]]; }

has_compiler() { has_header stdio.h; }

# Exports CUDA_HOME for CMake, unless the headers are where the compiler looks anyway.
find_cuda() {
  local home nvcc
  nvcc=$(command -v nvcc || true)
  for home in "${CUDA_HOME:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda \
    "${CONDA_PREFIX:+$CONDA_PREFIX/targets/$(uname -m)-linux}" "$toolchain/cuda"; do
    if [[ -n $home && -f $home/include/nvrtc.h && -f $home/include/cuda.h ]]; then
      export CUDA_HOME=$home
      return
    fi
  done
  has_header nvrtc.h && has_header cuda.h
}

has_hip() { [[ -f ${ROCM_PATH:-/opt/rocm}/include/hip/hiprtc.h ]] || has_header hip/hip_version.h; }

has_offload() {
  has clang-19 && has clang-linker-wrapper-19 && has ld.lld-19 && [[ -f $(llvm-config-19 --libdir)/libomptarget.so ]]
} 2>/dev/null

has_sanitizers() { compgen -G "$(clang-19 -print-resource-dir)/lib/*/libclang_rt.asan*"; }

has_mpi() { has mpicc && has mpiexec; }

has_ptxas_12() { [[ $("$toolchain/cuda12/bin/ptxas" --version; ptxas --version) == *"release 12."* ]]; } 2>/dev/null

# Debian's packages are for Debian's Python, which need not be the first on PATH. This prints one that has the
# modules.
python_with() {
  local python
  for python in python3 /usr/bin/python3; do "$python" -c "import $*" 2>/dev/null && echo "$python" && return; done
  return 1
}

# The sets for the GPUs in this machine.
gpu_sets() {
  if [[ -e /dev/nvidiactl ]] || has nvidia-smi; then echo nvidia; fi
  if [[ -e /dev/kfd ]]; then echo amd; fi
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo && [[ -t 0 ]]; then
    sudo "$@"
  else
    has sudo && sudo -n "$@"
  fi
}

# Installs those of the packages that apt offers.
apt_install() {
  local package offered=()
  (($# > 0)) && has apt-get || return
  [[ -n ${apt_is_current:-} ]] || as_root apt-get -qq -o Acquire::Retries=0 update || return
  apt_is_current=yes
  if apt-get --simulate install "$@" &>/dev/null; then
    offered=("$@")
  else
    for package; do
      if apt-get --simulate install "$package" &>/dev/null; then offered+=("$package"); fi
    done
  fi
  ((${#offered[@]} > 0)) || return
  say "installing ${offered[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "${offered[@]}"
}

# fetch_wheels FOLDER REQUIREMENT... unpacks packages from PyPI in .toolchain/FOLDER.
fetch_wheels() {
  python3 -m pip --version &>/dev/null || apt_install python3-pip || return
  say "installing ${*:2} under $toolchain"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --retries 1 \
    --only-binary :all: --no-deps --upgrade --target "$toolchain/$1" "${@:2}"
}

# fetch_conda FOLDER PACKAGE... installs packages from conda-forge in .toolchain/FOLDER.
fetch_conda() {
  has micromamba || return
  say "installing ${*:2} under $toolchain"
  micromamba create --yes --quiet --prefix "$toolchain/$1" --channel conda-forge "${@:2}"
}

# NVIDIA's wheels of NVRTC and cuda.h, laid out as a toolkit.
fetch_cuda() {
  fetch_wheels cuda nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79 || return
  mkdir -p "$toolchain/cuda/include"
  cp -r "$toolchain"/cuda/nvidia/*/include/. "$toolchain/cuda/include"
  ln -sfn nvidia/cuda_nvrtc/lib "$toolchain/cuda/lib"
}

# NVIDIA's wheel has no nvlink, so this takes conda-forge's build. Clang wants an include/ beside bin/.
fetch_ptxas_12() {
  has micromamba || { say "omp on NVIDIA needs micromamba or a CUDA 12 toolkit: see docs/omp.md" && return 1; }
  fetch_conda cuda12 'cuda-nvcc-tools=12.*' && mkdir -p "$toolchain/cuda12/include"
}

# Looks for the parts in the given sets, and describes those missing in the four arrays missing_*.
survey() {
  local part set name probe debian conda fetch words
  missing_names=() missing_debian=() missing_conda=() missing_fetches=()
  for part in "${parts[@]}"; do
    IFS='|' read -r set name probe debian conda fetch <<<"$part"
    read -r set <<<"$set"
    read -r name <<<"$name"
    [[ " $* " == *" $set "* ]] || continue
    eval "$probe" &>/dev/null && continue
    missing_names+=("$name")
    read -ra words <<<"$debian" && missing_debian+=("${words[@]}")
    read -ra words <<<"$conda" && missing_conda+=("${words[@]}")
    if [[ -n ${fetch// /} ]]; then missing_fetches+=("$fetch"); fi
  done
}

list_missing() {
  local names
  printf -v names '%s, ' "${missing_names[@]}"
  say "$1: ${names%, }"
}

# Installs what it can of the given sets, and lists the rest. Standard output stays clean.
install_sets() {
  local fetch
  survey "$@"
  ((${#missing_names[@]} > 0)) || return 0
  list_missing missing
  apt_install "${missing_debian[@]}" || true
  survey "$@"
  for fetch in "${missing_fetches[@]}"; do eval "$fetch" || true; done
  survey "$@"
  ((${#missing_names[@]} > 0)) || return 0
  list_missing "going on without"
  ((${#missing_debian[@]} == 0)) || say "  as root:       apt-get install ${missing_debian[*]}"
  ((${#missing_conda[@]} == 0)) ||
    say "  without root:  conda create -n hexact -c conda-forge ${missing_conda[*]} && conda activate hexact"
} >&2

# Configures build/ with the given CMake arguments, and builds it.
build() {
  has cmake || { say "cannot build without CMake" && return 2; }
  if has ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi # only a new build/ heeds it
  cmake -S "$root" -B "$root/build" "$@" && cmake --build "$root/build" --parallel "$(nproc)"
} >&2
