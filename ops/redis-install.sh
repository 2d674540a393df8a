#!/bin/sh
# Puts redis-server and redis-cli, version 7 or later, in FOLDER/bin. It needs no root and writes nowhere else.
set -eu

mkdir -p "${1:?usage: redis-install.sh FOLDER}/bin"
tools=$(cd "$1" && pwd)
unpacked=$tools/redis
programs="redis-server redis-cli"
rm -rf "$unpacked" "$tools/bin/redis-server" "$tools/bin/redis-cli"

works() {
    "$1" --version 2>/dev/null | grep -Eq ' v=([7-9]|[1-9][0-9])\.'
}

from_path() {
    works redis-server && command -v redis-cli >/dev/null || return
    for program in $programs; do
        ln -sf "$(command -v "$program")" "$tools/bin/$program"
    done
}

from_conda_forge() {
    command -v micromamba >/dev/null || return
    micromamba create --quiet --yes --prefix "$unpacked" --override-channels --channel conda-forge \
        'redis-server>=7' || return
    for program in $programs; do
        ln -sf "../redis/bin/$program" "$tools/bin/$program"
    done
}

from_debian() {
    command -v apt-get >/dev/null || return
    rm -rf "$unpacked"
    mkdir -p "$unpacked/lists/partial"
    # Package lists of our own, as the system's may be stale and only root can refresh them.
    apt="apt-get -qq -o Dir::State::Lists=$unpacked/lists -o Dir::Cache=$unpacked -o Debug::NoLocking=1"
    $apt update || return
    (cd "$unpacked" && $apt download redis-server redis-tools libatomic1 libjemalloc2 liblzf1) || return
    for package in "$unpacked"/*.deb; do
        dpkg-deb --extract "$package" "$unpacked" || return
    done
    libraries=$(find "$unpacked" -name 'lib*.so.*' -exec dirname {} + | sort -u | paste -sd: -)
    for program in $programs; do
        rm -f "$tools/bin/$program"
        printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$libraries" "$unpacked/usr/bin/$program" \
            >"$tools/bin/$program"
        chmod +x "$tools/bin/$program"
    done
}

if ! { from_path || from_conda_forge || from_debian; } || ! works "$tools/bin/redis-server"; then
    echo "Redis 7 or later is needed. Put redis-server and redis-cli on PATH (macOS: brew install redis)." >&2
    exit 1
fi
