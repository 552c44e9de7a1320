# For Fedora, from the root of this checkout:
#   sudo dnf builddep deploy/packaging/d4r.spec && rpmbuild -bb deploy/packaging/d4r.spec
# It has not been tried on Fedora. The build needs the network, since pip fetches Vulkan's registry.

%global checkout %(pwd)
# This machine's strip knows neither GPU code nor Wine's marks, so CMake strips the rest.
%global debug_package %{nil}
%global __strip /bin/true
%global _lto_cflags %{nil}
# These have NVIDIA's and AMD's names, and must not stand in for their packages.
%global __provides_exclude_from ^/usr/(lib|share)/d4r/
%global __requires_exclude ^libcuda\\.so
%global __requires_exclude_from ^/usr/share/d4r/kernels/

Name:           d4r
Version:        %(awk '/^project/ { print $3 }' CMakeLists.txt)
Release:        1%{?dist}
Summary:        Open neural upscaler for games
License:        MIT
ExclusiveArch:  x86_64

BuildRequires:  clang cmake gcc-c++ glslang lld llvm mingw64-gcc ninja-build python3 python3-pip wine-devel
BuildRequires:  abseil-cpp-devel grpc-devel grpc-plugins highway-devel json-devel nanopb-generator nanopb-static
BuildRequires:  cli11-devel prometheus-cpp-devel protobuf-devel stb_easy_font-devel vulkan-headers
BuildRequires:  pkgconfig(OpenEXR) pkgconfig(liblz4) pkgconfig(libmd) pkgconfig(libnghttp2) pkgconfig(libpng)
BuildRequires:  pkgconfig(libuv) pkgconfig(libzstd) pkgconfig(minizip) pkgconfig(xcb)
Recommends:     vulkan-loader
Suggests:       rocm-hip

%description
A daemon for each user turns the small frames of games into large ones, on the
GPU or the CPU. Enable it with: systemctl --user enable --now d4rd.socket

%build
cmake -S "%{checkout}" -B d4r-build -G Ninja -DD4R_TESTS=OFF -DD4R_WERROR=OFF \
  -DD4R_AMD_CLANG=/usr/bin/clang
cmake --build d4r-build --target d4r_installed %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install d4r-build --prefix /usr --strip
mv %{buildroot}/usr/share/zsh/vendor-completions %{buildroot}/usr/share/zsh/site-functions
# The programs find the rest in lib, where Fedora's pkg-config does not look.
mv %{buildroot}/usr/lib/pkgconfig %{buildroot}/usr/share/pkgconfig

%files
/usr/bin/d4r*
/usr/include/d4r*
/usr/lib/cmake/d4r
/usr/lib/d4r
/usr/lib/libd4r*
/usr/lib/systemd/user/d4rd.*
/usr/share/bash-completion/completions/d4r*
/usr/share/d4r
/usr/share/doc/d4r
/usr/share/fish/vendor_completions.d/d4r*
/usr/share/man/man1/d4r*
/usr/share/pkgconfig/d4r.pc
/usr/share/vulkan/implicit_layer.d/d4r_layer.json
/usr/share/zsh/site-functions/_d4r*
