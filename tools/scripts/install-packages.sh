#!/usr/bin/env bash
# install-packages.sh PACKAGE...
# Installs those of these Debian packages that are missing, and says so. Elsewhere it only names them.
# COMMAND=PACKAGE asks for the package only if there is no such command.
set -euo pipefail

declare -a missing=()
for wanted in "$@"; do
  if [[ $wanted == *=* ]]; then
    command -v "${wanted%%=*}" >/dev/null || missing+=("${wanted#*=}")
  elif [[ $(dpkg-query -W -f '${db:Status-Status}' "$wanted" 2>/dev/null) != installed ]]; then
    missing+=("$wanted")
  fi
done
((${#missing[@]} > 0)) || exit 0

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian. Going on, in case you have your system's form of: ${missing[*]}" >&2
  exit 0
fi

declare -a as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing the missing packages: ${missing[*]}" >&2
if ! log=$("${as_root[@]}" apt-get update -qq 2>&1 &&
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" 2>&1); then
  printf '%s\n' "$log" "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
  exit 1
fi
