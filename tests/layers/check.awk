# Reads layers.txt, and then every source file.

function complain(message) {
  print message
  has_failed = 1
}

function read_layer(    layer, at, other) {
  layer = $1
  for (at = 2; at <= NF && $at != ":"; ++at)
    layer_at[$at] = layer
  for (++at; at <= NF; ++at) {
    if ($at ~ /^[a-z]/ && !($at in layers))
      complain(FILENAME ":" FNR ": " $at " is not a layer above " layer)
    may[layer, $at] = 1
    for (other in layers)
      if (($at, other) in may)
        may[layer, other] = 1
  }
  layers[layer] = may[layer, layer] = 1
}

function layer_of(path,    start, longest) {
  if (path !~ /\//)
    return layer_at["./"]
  for (start in layer_at)
    if (index(path, start) == 1 && length(start) > length(longest))
      longest = start
  return longest == "" ? "" : layer_at[longest]
}

# Empty for the C++ standard library.
function library_of(header) {
  if (header ~ /^(fmt|spdlog|llvm|mlir|cupti|protozero|simdjson|zlib)[\/.]/)
    return toupper(substr(header, 1, match(header, /[\/.]/) - 1))
  if (header ~ /^CLI\//)
    return "CLI11"
  if (header ~ /^nvtx3\//)
    return "NVTX"
  return header ~ /[.\/]/ && header !~ /^(cxxabi|stddef|stdint|string)\.h$/ ? "SYSTEM" : ""
}

function exists(path,    line, found) {
  found = (getline line < path) >= 0
  close(path)
  return found
}

# Beside the file, or else in tools/ or the command's folder.
function quoted_path(header,    path) {
  path = FILENAME
  sub(/[^\/]*$/, header, path)
  while (sub(/[^\/.]+\/\.\.\//, "", path))
    continue
  return short_path(exists(path) ? path : exists("tools/" header) ? "tools/" header : "tools/cli/" header)
}

function short_path(path) {
  sub(/^(include\/)?phasetrace\//, "", path)
  return path
}

function read_include(    header, is_ours, needed) {
  match($0, /[<"][^>"]*/)
  header = substr($0, RSTART + 1, RLENGTH - 1)
  is_ours = substr($0, RSTART, 1) == "\"" || header ~ /^phasetrace\//
  if (is_ours)
    header = header ~ /^phasetrace\// ? short_path(header) : quoted_path(header)
  # Only a compiler without g++'s builtins needs <atomic>.
  if (file != "platform/compilers/standard.hpp" || header != "atomic")
    includes[file] = includes[file] " " (is_ours ? header : "<" header ">")
  if (FILENAME ~ /^include\// && tolower(header) == "windows.h")
    complain(FILENAME ":" FNR ": the macros of windows.h break users' code")
  needed = is_ours ? layer_of(header) : library_of(header)
  if (needed == "system" && file ~ /^platform\//)
    return
  if ((is_ours || needed != "") && !((own_layer, needed) in may))
    complain(FILENAME ":" FNR ": " own_layer " may not include " header " (" needed ")")
}

# Fills `found` with all that a header brings in, and the way to each.
function follow(path, route, found,    headers, at) {
  if (path in found)
    return
  found[path] = route
  split(includes[path], headers)
  for (at in headers)
    follow(headers[at], route " > " headers[at], found)
}

function forbid(root, pattern, reason,    found, path) {
  follow(root, root, found)
  for (path in found)
    if (path ~ pattern)
      complain(found[path] ": " reason)
}

# Each header of the runtime, under the first of the two that brings it in.
function list_runtime(    least, all, path) {
  follow("autostart_recording.hpp", "", least)
  follow("autostart.hpp", "", all)
  for (path in all)
    print (path in least ? "autostart_recording.hpp" : "autostart.hpp"), path > list
}

NR == FNR {
  if (NF > 0 && $1 !~ /^#/)
    read_layer()
  next
}

FNR == 1 {
  file = short_path(FILENAME)
  is_source[file] = 1
  if ((own_layer = layer_of(file)) == "")
    complain(FILENAME ": it is in no layer")
}

/^[ \t]*#[ \t]*include[ \t]*[<"]/ && own_layer != "" { read_include() }

FILENAME ~ /^include\// && file !~ /^platform\// && /__(builtin|atomic|sync)_|__(attribute|asm|typeof|extension|PRETTY_FUNCTION|FUNCSIG|COUNTER)__|__(int128|declspec|pragma)|_Pragma|\[\[(gnu|clang|msvc)::/ && !/^ *\/\// {
  complain(FILENAME ":" FNR ": builtins and attributes belong in platform/")
}

# MSVC reads a file in the machine's code page, in which such a byte can swallow the end of its line.
FILENAME ~ /^include\// && /[^ -~]/ { complain(FILENAME ":" FNR ": the headers keep to ASCII") }

END {
  libraries = "^<(fmt|spdlog)/"
  containers = "^<(string|vector|deque|list|(unordered_)?(map|set)|memory|functional|[ios]*stream)>"
  for (path in is_source) {
    if (path ~ /^(events|phase|context|profiled_phase)\.hpp$/)
      forbid(path, libraries "|" containers "|^<(atomic|chrono|mutex)>|^platform/system", "too heavy for a header that thousands of files include")
    if (path ~ /^(abi|format|platform|runtime)\/|^autostart/)
      forbid(path, libraries "|" containers "|^analysis/", "the runtime has no analysis, other library or allocation that throws")
    if (path ~ /\.h$/)
      forbid(path, "\\.hpp$|^<[a-z_]*>", "a .h file is plain C")
  }
  list_runtime()
  exit has_failed
}
