# Turns the text of `kernfit help COMMAND` into man macros.

function literal(text,    result, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c)
    }
    return "\\&" result
}

function enter(next_part) {
    if (part == "commands") print ".fi\n.RE"
    if (next_part == "commands") print ".RS 2\n.nf"
    if (next_part == "prose") print ".PP"
    part = next_part
}

{
    was_indented = indent > 0
    match($0, /^ */)
    indent = RLENGTH
    line = substr($0, indent + 1)
}

line == "" { enter(""); next }
sub(/^Usage: /, "", line) { enter("commands") }
line ~ /^Examples?:$/ { enter("prose"); print line; enter("commands"); next }
part == "commands" { print literal(line); next }

# An option or a variable, and after two spaces or more, what it does.
indent > 0 && indent <= 6 && line ~ /^(-|KERNFIT_)/ {
    enter("option")
    gap = match(line, /  +/)
    print ".TP\n\\fB" literal(gap ? substr(line, 1, gap - 1) : line) "\\fR"
    if (gap) print literal(substr(line, gap + RLENGTH))
    next
}

{
    if (indent <= 6 && (part != "prose" || (was_indented && !indent))) enter("prose")
    print literal(line)
}

END { enter("") }
