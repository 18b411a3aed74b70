#!/usr/bin/env bash
# unpack-program.sh PACKAGE PATH FOLDER
# Puts one program of a Debian package into the folder, without installing the package.
set -euo pipefail
declare -r package=$1 program=$2 folder=$3

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian. Going on without ${program##*/}" >&2
  exit 0
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "Unpacking ${program##*/} from $package into $folder" >&2
"$(dirname "$0")/unpack-packages.sh" "$scratch" "$package"
install -D -t "$folder" "$scratch/$program"
