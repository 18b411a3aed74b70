#!/usr/bin/env bash
# unpack-packages.sh FOLDER PACKAGE...
# Puts the files of Debian packages into the folder, without installing the packages.
set -euo pipefail
declare -r folder=$1
declare -ra packages=("${@:2}")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
declare -a as_root=()
((EUID == 0)) || as_root=(sudo)
download() { (cd "$scratch" && apt-get download -qq "${packages[@]}"); }

download 2>/dev/null || { "${as_root[@]}" apt-get update -qq && download; }
mkdir -p "$folder"
for package in "$scratch"/*.deb; do
  dpkg-deb --extract "$package" "$folder"
done
