# shellcheck shell=bash
# Installing and building, for deploy/quickstart, deploy/package and tests/run. Source it from the repository's root.

# The names in Debian 12 and 13. clang, lld and llvm compile the Radeon kernels; nvcc is used if it is there.
readonly BUILD_PACKAGES=(
  g++ ccache cmake ninja-build make pkg-config clang-22 lld-22 llvm-22
  libabsl-dev libgrpc++-dev libhwy-dev libnanopb-dev libnghttp2-dev libopenexr-dev libpng-dev libprotobuf-dev
  libmd-dev libstb-dev libuv1-dev nanopb nlohmann-json3-dev prometheus-cpp-dev protobuf-compiler protobuf-compiler-grpc
  libcli11-dev liblz4-dev libminizip-dev libzstd-dev
  glslang-tools libvulkan-dev libxcb1-dev
  python3 python3-pip
)
# To build and run Windows programs. Without them the DLLs for Windows games are left out.
# shellcheck disable=SC2034 # for the scripts that source this
readonly WINE_PACKAGES=(
  wine64-tools gcc-mingw-w64-x86-64-win32 mingw-w64-x86-64-dev wine wine64
  # Wine opens these as it needs them.
  mesa-vulkan-drivers libgl1 libxcomposite1 libxcursor1 libxfixes3 libxi6 libxrandr2 libxrender1
)
# To find what the .deb depends on, and to point the tarball's programs at its libraries.
# shellcheck disable=SC2034
readonly PACKAGING_PACKAGES=(dpkg-dev file patchelf)

step() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# install_packages [PACKAGE...]: installs those of the build's packages and of these that are missing.
install_packages() {
  local wanted=("${BUILD_PACKAGES[@]}" "$@") missing=() as_root=() package
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. If the build fails, install its equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  step "Installing ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    "${missing[@]}" || die "apt could not install the packages. They are in Debian 12 and 13 with their updates."
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep . ||
    die "apt knows no Debian mirror. As root, run: apt-get update"
}

# unpack_debian13 FOLDER PACKAGE...: with all that they need, the C library too, and installs nothing.
# `FOLDER/run PROGRAM` runs a program with those libraries. apt checks the signatures, with lists of its own.
unpack_debian13() {
  local folder=$PWD/$1 draft=$PWD/$1.draft mirror suite package
  [[ ! -d $folder ]] && command -v apt-get >/dev/null || return 0
  mirror=$(debian_mirror) || exit
  rm -rf "$draft" && mkdir -p "$draft"/{lists,archives}/partial
  for suite in trixie trixie-backports; do
    echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$draft/sources.list"
  local apt=(apt-get --quiet --yes -o "Dir::Etc::SourceList=$draft/sources.list" -o Dir::Etc::SourceParts=/nonexistent
    -o "Dir::State::Lists=$draft/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$draft"
    -o Debug::NoLocking=true -o Acquire::Languages=none)
  { "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends --target-release trixie-backports "${@:2}"; } ||
    die "apt could not fetch Debian 13's ${*:2}"
  for package in "$draft"/archives/*.deb; do
    dpkg-deb --extract "$package" "$draft/files" || die "${package##*/} cannot be unpacked"
  done
  cat >"$draft/files/run" <<'SCRIPT'
#!/bin/sh
libraries=$(dirname "$0")/usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$@"
SCRIPT
  chmod +x "$draft/files/run" && mv "$draft/files" "$folder" && rm -rf "$draft"
}

# Debian 12's cannot compile cooperative matrices. CMake looks for this one.
unpack_glslang() {
  unpack_debian13 build/glslang glslang-tools
  [[ -d build/glslang && ! -e build/glslang/glslangValidator ]] || return 0
  cat >build/glslang/glslangValidator <<'SCRIPT'
#!/bin/sh
exec "$(dirname "$0")/run" "$(dirname "$0")/usr/bin/glslang" "$@"
SCRIPT
  chmod +x build/glslang/glslangValidator
}

# configure [CMAKE_OPTION...]: prepares build/, and keeps the generator of one that exists.
configure() {
  local generator=()
  [[ -e build/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B build "${generator[@]}" --log-level=NOTICE -DD4R_KERNELS_ONLY=OFF "$@" ||
    die "CMake could not configure build/. If the checkout has moved, delete that folder."
}

# configure_product [CMAKE_OPTION...]: tests need more packages, so a new build folder starts without them.
configure_product() {
  if [[ -e build/CMakeCache.txt ]]; then configure "$@"; else configure -DD4R_TESTS=OFF "$@"; fi
}

# build [TARGET...]
build() {
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}" ||
    die "the build failed"
}
