# Turns the headers that hardware and software share into the Markdown of docs/registers.md: comments become prose, and
# macros, enums and structs tables. It stops at anything that it does not understand, so nothing is left out unseen.

function stop(problem) {
  printf "%s:%d: %s\n", FILENAME, FNR, problem >"/dev/stderr"
  exit 1
}

function trim(text) {
  gsub(/^ +| +$/, "", text)
  return text
}

function number(text, value, at) {
  if (text ~ /^[0-9]+$/) return text + 0
  if (text !~ /^0x[0-9a-f]+$/) stop("cannot read the number " text)
  for (at = 3; at <= length(text); at++) value = 16 * value + index("0123456789abcdef", substr(text, at, 1)) - 1
  return value
}

function round_up(value, unit) { return value + (unit - value % unit) % unit }

# Starts a paragraph, a listing or a table with these headings, unless it is under way.
function enter(kind, rule) {
  if (kind == block) return
  if (block == "listing") print "```"
  if (kind != "") print ""
  if (kind == "listing") print "```"
  if (kind ~ /^\|/) {
    rule = kind
    gsub(/[^|]+/, "---", rule)
    print kind "\n" rule
  }
  block = kind
}

function cell(text) {
  gsub(/\|/, "\\|", text)
  return text == "" ? " |" : " " text " |"
}

function row(headings, first, second, third) {
  enter(headings)
  print "|" cell(first) cell(second) cell(third)
}

function enumerators(list, items, count, at, parts) {
  count = split(list, items, ",")
  for (at = 1; at <= count; at++) {
    if (trim(items[at]) == "") continue
    if (split(items[at], parts, "=") == 2) next_value = number(trim(parts[2]))
    row("| `" type_name "` | Value | Notes |", "`" trim(parts[1]) "`", next_value++, notes)
  }
}

function fields(declaration, type, unit, names, count, at, name, bytes) {
  match(declaration, /^(struct )?[a-z0-9_]+/)
  type = substr(declaration, 1, RLENGTH)
  count = split(substr(declaration, RLENGTH + 1), names, ",")
  if (!(type in size)) stop("cannot tell the size of " type)
  unit = type in alignment ? alignment[type] : size[type]
  if (unit > alignment[type_name]) alignment[type_name] = unit
  for (at = 1; at <= count; at++) {
    name = trim(names[at])
    bytes = size[type] * (match(name, /\[.*\]/) ? number(substr(name, RSTART + 1, RLENGTH - 2)) : 1)
    offset = round_up(offset, unit)
    row("| Bytes | `" type_name "` | Notes |", offset "–" (offset + bytes - 1), "`" type " " name "`", notes)
    offset += bytes
  }
}

BEGIN {
  for (bits = 8; bits <= 64; bits *= 2) size["uint" bits "_t"] = size["int" bits "_t"] = bits / 8
  size["float"] = 4
}

FNR == 1 {
  enter("")
  print (NR > 1 ? "\n" : "") "## " title "\n\nFrom `" FILENAME "`."
}

# Of the table of instructions, only the SM's own.
FILENAME ~ /instructions\.h$/ {
  if (split($0, column, / *, */) != 8 || column[6] != "GPU") next
  gsub(/"/, "`", column[2])
  enter("| Instruction | Mask | Match | Operands | Class |")
  print "|" cell(column[2]) cell("`" column[3] "`") cell("`" column[4] "`") cell(column[5]) cell(column[7])
  next
}

/^#(pragma|include)|clang-format/ { next }

/^static inline/ || in_function {
  if (!in_function && block == "listing") print ""
  enter("listing")
  print
  in_function = $0 != "}" && $0 !~ /^static.*\}$/
  next
}

/^(\/\/)?$/ {
  if (block != "listing") enter("")
  next
}

/^\/\/  / {
  enter("listing")
  print substr($0, 6)
  next
}

/^\/\// {
  enter("prose")
  print substr($0, 4)
  next
}

/^ +\/\// {
  lead = lead " " substr(trim($0), 4)
  next
}

{
  code = $0
  notes = ""
  if (match(code, /\/\/ /)) {
    notes = substr(code, RSTART + 3)
    code = substr(code, 1, RSTART - 1)
  }
  code = trim(code)
  notes = trim(lead (lead != "" && notes != "" ? "<br>" : "") notes)
  lead = ""
}

match(code, /^#define [A-Z0-9_]+(\([a-z_, ]*\))? /) && code !~ /\\$/ {
  name = substr(code, 9, RLENGTH - 9)
  value = trim(substr(code, RLENGTH + 1))
  if (value ~ /^UINT64_C\([0-9a-fx]+\)$/) gsub(/UINT64_C\(|\)/, "", value)
  row("| Name | Value | Notes |", "`" name "`", "`" value "`", notes)
  next
}

match(code, /^(enum|struct) [a-z0-9_]+ \{/) {
  type_name = substr(code, 1, RLENGTH - 2)
  code = substr(code, RLENGTH + 1)
  next_value = offset = 0
}

type_name != "" {
  ends = sub(/\};$/, "", code)
  sub(/;$/, "", code)
  if (type_name ~ /^enum/) enumerators(code)
  else if (code != "") fields(code)
  if (!ends) next
  if (type_name ~ /^struct/) size[type_name] = round_up(offset, alignment[type_name])
  type_name = ""
  next
}

{ stop("cannot put this line into the manual") }

END { enter("") }
