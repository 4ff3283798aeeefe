# shellcheck shell=bash
# Shared by quickstart and the checks: installing packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Prints the packages in one column of contrib/packages for the given purposes.
packages_for() {
    local column=$1
    shift
    awk -v column="$column" -v wanted=" $* " \
        'index(wanted, " " $1 " ") && NF && $column != "-" { gsub(",", "\n", $column); print $column }' \
        "$root/contrib/packages" | sort -u
}

# Whether the tests' user would find a program.
system_has() { [ -x "/usr/local/bin/$1" ] || [ -x "/usr/bin/$1" ]; }

install_as_root() { as_root "$root/contrib/without-services" "$@"; }

apt_has() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}
# Checks run side by side, and apt does not wait for this lock.
apt_update() { as_root flock /var/lib/apt/lists apt-get update -qq; }
apt_install() {
    apt_update
    install_as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@"
}
dnf_has() { rpm -q --whatprovides "$1" >/dev/null; }
dnf_install() { install_as_root dnf install -y "$@"; }
pacman_has() { pacman -T "$1" >/dev/null; }
pacman_install() { install_as_root pacman -S --needed --noconfirm "$@"; }

# provide PURPOSE...: installs what is missing, and says what.
provide() {
    local manager column package missing=()
    if command -v apt-get >/dev/null; then
        manager=apt column=2
    elif command -v dnf >/dev/null; then
        manager=dnf column=3
    elif command -v pacman >/dev/null; then
        manager=pacman column=4
    else
        echo "No apt, dnf or pacman here: see contrib/packages for what '$*' needs." >&2
        return
    fi
    for package in $(packages_for "$column" "$@"); do
        [[ $package == *=* ]] && system_has "${package#*=}" && continue
        "${manager}_has" "${package%=*}" || missing+=("${package%=*}")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing with $manager, as root, and starting no service: ${missing[*]}" >&2
        "${manager}_install" "${missing[@]}" >&2 </dev/null
    fi
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

# build NAME [MESON-OPTION...]: builds in build/NAME, and installs into build/NAME/stage.
build() {
    local folder=$root/build/$1
    shift
    [ -f "$folder/build.ninja" ] ||
        quietly meson setup "$folder" "$root" --prefix="$folder/stage" --libdir=lib "$@"
    quietly flock "$folder" meson install -C "$folder" --only-changed
}

# The build that the checks share.
build_for_checks() {
    provide build plugins unit
    build check -Dtests=true -Dwerror=true
}

# run_pytest BUILD ARG...: runs pytest on that build. It needs root to make its namespaces.
run_pytest() {
    local stage=$root/build/$1/stage
    shift
    as_root env HUTCH_STAGE="$stage" PYTHONDONTWRITEBYTECODE=1 \
        /usr/bin/python3 -m pytest -q -p no:cacheprovider "$@"
}
