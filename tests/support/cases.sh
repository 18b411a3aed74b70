# For scripts whose cases build and run whole programs. Source it from the top of the checkout.
declare -r checkout=$PWD build=$(realpath -m "${BUILD_DIR:-build}")
declare -r command=$build/bin/phasetrace
declare -ri jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
# Outside the checkout. Its path holds a space, as users' paths do.
declare -r scratch=$(mktemp -d -t "phasetrace test.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
unset "${!PHASETRACE_@}"

fail() {
  printf 'FAILED: %s\n' "$@" >&2
  exit 1
}

# same WHAT FOUND EXPECTED
same() { [[ $2 == "$3" ]] || fail "$1 is \"$2\", not \"$3\""; }

# holds FILE CONDITION...: each is a jq expression on the JSON in the file, with `row(NAME)` to pick from a list.
holds() {
  local condition
  for condition in "${@:2}"; do
    jq -e "def row(\$name): first(.[] | select(.name == \$name)); [$condition] == [true]" "$1" >/dev/null ||
      fail "$1 does not have $condition"
  done
}

# Copies the files that git tracks or would track.
copy_checkout() {
  mkdir -p "$1"
  git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" -c --null --ignore-failed-read -T - | tar -x -C "$1"
}

# choose_cases NAME...: sets `cases` to these, or to all of `all_cases` if there are none.
choose_cases() {
  cases=("$@")
  (($# > 0)) || cases=("${all_cases[@]}")
  local name
  for name in "${cases[@]}"; do
    [[ " ${all_cases[*]} " == *" $name "* ]] || { echo "There is no \"$name\". Choose from: ${all_cases[*]}" >&2 && exit 2; }
  done
}

is_chosen() { [[ " ${cases[*]} " == *" $1 "* ]]; }

# Runs the function case_NAME in an empty folder, and shows its output only if it fails.
run_case() {
  local -r name=$1 log=$scratch/$1.log
  local -ri start=$SECONDS
  mkdir "$scratch/$name"
  set +e # Inside a condition, `set -e` would not hold.
  (
    set -e
    cd "$scratch/$name"
    "case_$name"
  ) >"$log" 2>&1
  if (($? == 0)); then
    touch "$scratch/$name.passed"
    grep -ao 'SKIPPED: .*' "$log" | sort -u
    printf 'passed  %-16s %4d s\n' "$name" $((SECONDS - start))
  else
    printf '%s\nFAILED  %s\n' "$(tail -n 80 "$log")" "$name"
  fi
}

# Runs `cases`, several at once, and fails if any did.
run_cases() {
  local name
  local -a failed=()
  for name in "${cases[@]}"; do
    (($(jobs -pr | wc -l) < jobs)) || wait -n || true
    run_case "$name" &
  done
  wait
  for name in "${cases[@]}"; do
    [[ -e $scratch/$name.passed ]] || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || fail "${failed[*]}"
}
