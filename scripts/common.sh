# shellcheck shell=bash
# What the scripts beside this file share. Progress goes to stderr, and stdin is left for the program.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034  # The scripts use it.
build_packages=(
  g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers libcli11-dev libfmt-dev libpng-dev
  libpugixml-dev librandom123-dev libspdlog-dev libxxhash-dev libyaml-cpp-dev libzip-dev nlohmann-json3-dev
  spirv-headers
)

say() { echo "$0: $*" >&2; }

# Installs those of the named packages that are missing. On a system without apt it does nothing, and
# CMake names what it cannot find.
install_missing() {
  command -v apt-get >/dev/null || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "packages are missing and there is no sudo; as root, run: apt-get install ${missing[*]}"
      exit 3
    fi
    as_root=(sudo)
  fi
  say "installing${as_root[0]:+ with sudo}: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One unreachable source need not matter: the install says so if it does.
  "${apt[@]}" update </dev/null >&2 || true
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null; then
    say "cannot install the packages; as root, try: apt-get install ${missing[*]}"
    exit 3
  fi
}

# Installs packages of conda-forge in the folder of build-tools that is named after the first.
install_from_conda() {
  if ! command -v micromamba >/dev/null; then
    say "$1 is missing, and so is micromamba, which would fetch it; install one of them"
    exit 3
  fi
  say "installing $1 from conda-forge in $root/build-tools/$1"
  micromamba create -y -q -p "$root/build-tools/$1" -c conda-forge "$@" </dev/null >/dev/null || exit 3
}

# configure PRESET NAME=VALUE...: sets `build` to the preset's folder, and configures it unless it is
# ready and has those settings. A folder that was configured by hand keeps its generator and its flags.
configure() {
  local preset=$1 setting ready=true
  shift
  build=$root/build
  [[ $preset == release ]] || build+=-$preset

  local how=(-B "$build")
  if [[ ! -f $build/build.ninja && ! -f $build/Makefile ]]; then
    how=(--preset "$preset")
    ready=false
  fi
  for setting in "$@"; do
    grep -qsx "${setting%%=*}:[A-Z]*=${setting#*=}" "$build/CMakeCache.txt" || ready=false
  done
  if ! $ready; then
    say "configuring $build"
    cmake -S "$root" "${how[@]}" "${@/#/-D}" </dev/null >/dev/null || exit 3
  fi
}

# Builds a target in the configured folder, in silence if it is up to date.
compile() {
  cmake --build "$build" --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" \
    </dev/null | sed -u -E '/Re-checking globbed|no work to do|Built target/d' >&2 || exit 3
}
