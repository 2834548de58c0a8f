# What scripts/setup and the scripts in scripts/toolchains/ share. It moves to the checkout's root.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
root=$(pwd -P)
mkdir -p .tools/bin
# A virtual environment records its own path, so this must be the real one.
tools=$(cd .tools && pwd -P)

say() { echo "setup: $*" >&2; }
has() { command -v "$1" >/dev/null; }

# Succeeds if the first version number that COMMAND prints is MINIMUM or later.
is_at_least() {
  local minimum=$1 found
  found=$("${@:2}" 2>/dev/null) && [[ $found =~ [0-9]+(\.[0-9]+)+ ]] &&
    printf '%s\n' "$minimum" "${BASH_REMATCH[0]}" | sort -t . -k 1,1n -k 2,2n -k 3,3n -C
}

# With --missing, a script installs nothing, and prints what it could not fetch, one thing a line.
script_argument=${1-}
only_listing_missing() { [[ $script_argument == --missing ]]; }

# Installs the npm packages in DIR's lock file into DESTINATION, unless they are there.
npm_packages() {
  local dir=$root/$1 destination=$2
  # The stamp is written last, so that an interrupted install is done again.
  local stamp=$destination/node_modules/.installed
  cmp -s "$dir/package-lock.json" "$stamp" && return
  say "installing the npm packages of $1"
  mkdir -p "$destination"
  [[ $dir -ef $destination ]] || cp "$dir"/package{,-lock}.json "$destination"
  (cd "$destination" && npm ci --include=dev --ignore-scripts --no-audit --no-fund)
  cp "$dir/package-lock.json" "$stamp"
}

# Makes the virtual environment .tools/NAME with these packages, unless it is there.
python_packages() {
  local environment=$tools/$1 pins=("${@:2}")
  if [[ $(cat "$environment/pins" 2>/dev/null) == "${pins[*]}" ]] &&
    "$environment/bin/python" -c '' 2>/dev/null; then
    return
  fi
  say "installing ${pins[*]}"
  python3 -m venv --clear "$environment"
  "$environment/bin/python" -m pip install --quiet --disable-pip-version-check "${pins[@]}"
  echo "${pins[*]}" >"$environment/pins"
}

# Installs these conda-forge packages into .tools/NAME.
from_conda_forge() {
  say "installing ${*:2}"
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$tools/$1" \
    --override-channels --channel conda-forge "${@:2}"
}

# Runs apt-get with package lists of its own, which needs no root. They are kept for an hour.
apt_get_with_own_lists() {
  local own=(-qq -o "Dir::State::Lists=$tools/apt/lists" -o "Dir::Cache=$tools/apt")
  if [[ ! $(find "$tools/apt/updated" -mmin -60 2>/dev/null) ]]; then
    mkdir -p "$tools/apt/lists/partial"
    # One unreachable source fails the update, and need not be the one that has the package.
    apt-get "${own[@]}" update >&2 && touch "$tools/apt/updated"
  fi
  apt-get "${own[@]}" "$@"
}

# The system's lists may be stale, or absent.
apt_get() { apt-get -qq "$@" 2>/dev/null || apt_get_with_own_lists "$@"; }

debian_has() {
  has apt-get || return
  if apt-get download --print-uris bash; then
    apt-get download --print-uris "$1"
  else
    apt_get_with_own_lists download --print-uris "$1"
  fi
} &>/dev/null

# Unpacks a Debian package into DIR, with the dependencies that the system lacks. Installing it
# would need root, and could start a service.
from_debian() (
  local dir=$1 package=$2 plan
  say "unpacking Debian's $package"
  rm -rf "$dir" && mkdir -p "$dir" && cd "$dir" || exit
  plan=$(apt_get install --simulate --no-install-recommends "$package")
  # shellcheck disable=SC2046 # A word for each package.
  apt_get download "$package" $(awk '$1 == "Inst" { print $2 }' <<<"$plan")
  for file in *.deb; do dpkg-deb --extract "$file" . && rm "$file"; done
)

# Puts a program in .tools/bin, from the first of these that has it: conda-forge, the PATH, Debian.
#
#   name=NAME        Its name in .tools/bin
#   label=TEXT       What to call it if it is missing
#   conda=SPEC       Its conda-forge package, if there is one
#   programs=NAMES   Its usual names. The first is the one in the conda-forge package
#   accept=COMMAND   Given a program from the PATH, succeeds if that version will do
#   debian=PACKAGE   Its Debian package, if there is one
#   debian_path=FILE The program in that package
provide() {
  local name label conda='' programs accept=true debian='' debian_path=''
  local "$@"
  local link=$tools/bin/$name home=$tools/$name found
  if [[ -x $link ]]; then
    return
  elif [[ $conda ]] && has micromamba; then
    only_listing_missing && return
    from_conda_forge "$name" "$conda"
    ln -sf "../$name/bin/${programs%% *}" "$link"
  elif found=$(on_path "$programs" "$accept"); then
    only_listing_missing || ln -sf "$found" "$link"
  elif [[ $debian ]] && debian_has "$debian"; then
    only_listing_missing && return
    from_debian "$home" "$debian"
    write_launcher "$link" "$home" "$debian_path"
  elif only_listing_missing; then
    echo "$label"
  else
    say "the tests need $label. Put it on the PATH${conda:+, or install micromamba, which fetches it}."
    exit 1
  fi
}

# Prints the path of the first of these PROGRAMS that the command ACCEPT takes.
on_path() {
  local program found
  for program in $1; do
    found=$(command -v "$program") && "$2" "$found" && echo "$found" && return
  done
  return 1
}

# Writes FILE, which runs a PROGRAM that was unpacked in DIR with the libraries beside it.
write_launcher() {
  local file=$1 dir=$2 program=$3 libraries
  libraries=$(printf '%s:' "$dir"/{usr/,}lib/*-linux-*)
  rm -f "$file"
  printf '#!/bin/bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "${libraries%:}" "$dir/$program" >"$file"
  chmod +x "$file"
}
