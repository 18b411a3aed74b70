#!/usr/bin/env bash
# unpack-source.sh FOLDER PACKAGE
# Puts the upstream source of a Debian package into the folder. The system's package lists stay as they are.
set -euo pipefail
declare -r folder=$1 package=$2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$folder"
# shellcheck disable=SC2016 # These are apt's variables.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' |
  grep -F " $(. /etc/os-release && echo "$VERSION_CODENAME") " | sort -u >"$scratch/sources.list"
apt() {
  apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$scratch/lists" \
    -o Dir::Cache="$scratch" -o APT::Sandbox::User="$(id -un)" "$@"
}
apt update
(cd "$scratch" && apt source --download-only "$package")
tar -x -C "$folder" --strip-components=1 -f "$scratch"/*.orig.tar.?z
