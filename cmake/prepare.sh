# shellcheck shell=bash
# Shared by bench/demo and tests/run, which source it from the top of the tree.

# shellcheck disable=SC2034 # read by the scripts that source this one
BUILD_PACKAGES=(build-essential cmake libopenblas-dev libxxhash0 python3-venv)

# Installs those of the Debian or Ubuntu packages named that are missing.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. Needed, by Debian's names: $*" >&2
        return
    fi
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null ||
        echo "Could not install them. Going on, in case they are here by other means." >&2
}

# Usage: build FOLDER [CMAKE_OPTION...]. If the CUDA toolkit is missing, CMake fetches one for all the folders.
build() {
    echo "Building in $1"
    cmake -S . -B "$@" -DGPUSHIM_TESTS=ON -DGPUSHIM_CUDA_WHEELS_DIR="$PWD/build/cuda-wheels" >/dev/null
    cmake --build "$1" --parallel "$(nproc)" >"$1/build.log" 2>&1 || {
        cat "$1/build.log" >&2
        return 1
    }
}

# Prints the name of the GPU that the shim would use, or fails if it can use none. LD_PRELOAD cannot hold a space, so
# the path is relative.
gpu_name() {
    env LD_PRELOAD=build/libgpushim.so GPUSHIM_MODE=gpu GPUSHIM_REPORT=/dev/stdout build/bench/bench_demo 8 1 |
        sed -n 's/.*"gpu": "\(.*\)",$/\1/p' | grep .
}
