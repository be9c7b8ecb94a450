# Turns the preprocessed cuckoo.h into C++ that defines what it declares. See `describe`.

BEGIN {
    while ((getline < exported) > 0) is_exported[$1] = 1
    while ((getline < known) > 0) {
        has_baseline = 1
        if ($1 == "struct") known_fields[$2] = $3
        else is_known_enumerator[$2] = 1
    }
}

# Debug information leaves macros out, so each becomes an enum that a function returns.
$1 == "#define" && $2 ~ /^CUCKOO_/ && NF > 2 && $2 !~ /^CUCKOO_VERSION_(MINOR|PATCH)$/ {
    name = $2
    $1 = $2 = ""
    # The stub has no <stdint.h>, and its enums are signed, so the baseline records this value as -1.
    sub(/UINT64_MAX/, "-1")
    printf "enum macro_%s : long long { %s = %s };\n", name, name, $0
    printf "extern \"C\" macro_%s value_of_%s() { __builtin_trap(); }\n", name, name
    next
}
/^#/ { next }

has_baseline && $1 ~ /^CUCKOO_/ && $2 == "=" && !($1 in is_known_enumerator) { next }

/^typedef struct [a-z_0-9]+ [{]/ { struct = $3; fields = 0; may_grow = 0; print; next }
struct && /^[}]/ { struct = "" }
struct && /;/ {
    if (++fields == 1 && / struct_size;/) may_grow = 1
    if (may_grow && (struct in known_fields) && fields > known_fields[struct]) next
}

!/^typedef/ && match($0, /cuckoo_[a-z_0-9]+[(]/) { function_name = substr($0, RSTART, RLENGTH - 1) }
function_name && /;$/ {
    if (function_name in is_exported) sub(/;$/, " { __builtin_trap(); }")
    function_name = ""
}

{ print }
