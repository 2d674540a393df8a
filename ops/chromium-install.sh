#!/bin/sh
# Puts a Chromium for the web view's tests at FOLDER/bin/chromium. It needs no root and writes nowhere else.
set -eu

mkdir -p "${1:?usage: chromium-install.sh FOLDER}/bin"
tools=$(cd "$1" && pwd -P)
unpacked=$tools/chromium
launcher=$tools/bin/chromium
rm -rf "$unpacked" "$launcher"

launch() {
    printf '#!/bin/sh\n%s exec "%s" "$@"\n' "${2:-}" "$1" >"$launcher"
    chmod +x "$launcher"
}

from_path() {
    for name in chromium chromium-browser google-chrome \
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
        found=$(command -v "$name") && launch "$found" && return
    done
    return 1
}

from_debian() {
    command -v apt-get >/dev/null || return
    mkdir -p "$unpacked/lists/partial" "$unpacked/archives/partial"
    # Package lists of our own, as the system's may be stale and only root can refresh them.
    apt="apt-get -qq -o Dir::State::Lists=$unpacked/lists -o Dir::Cache=$unpacked -o Debug::NoLocking=1"
    $apt update || return
    # With whichever of its libraries this machine lacks.
    $apt install --yes --download-only --reinstall --no-install-recommends chromium-headless-shell \
        chromium-common fonts-dejavu-core || return
    for package in "$unpacked"/archives/*.deb; do
        dpkg-deb --extract "$package" "$unpacked" || return
    done
    rm -rf "$unpacked/archives" "$unpacked/lists" "$unpacked"/*.bin
    libraries=$(find "$unpacked" -name 'lib*.so*' -exec dirname {} + | sort -u | paste -sd: -)
    echo "<fontconfig><dir>$unpacked/usr/share/fonts</dir><include ignore_missing='yes'>/etc/fonts/fonts.conf</include></fontconfig>" \
        >"$unpacked/fonts.conf"
    launch "$unpacked/usr/lib/chromium/chromium-headless-shell" \
        "LD_LIBRARY_PATH='$libraries' FONTCONFIG_FILE='$unpacked/fonts.conf'"
}

if ! { from_path || from_debian; } || ! "$launcher" --version >/dev/null; then
    echo "Chromium is needed. Put chromium or google-chrome on PATH." >&2
    exit 1
fi
