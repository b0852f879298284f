//! Wrong readings of the docstrings that no given module has, and that an agent's own code may.

use super::algorithm::Mutation;

/// As edits of the algorithm's function.
pub fn of(algorithm: &str) -> Vec<Mutation> {
    let edits: &[(&str, &str, &str)] = match algorithm {
        "add_workdays" => &[
            (
                "moved off a rest day for a count of 0",
                "    while count > 0:",
                "    while count == 0 and day % 7 in (FIRST_REST, SECOND_REST):\n        day += 1\n    while count > 0:",
            ),
            ("accepted a negative count", "count < 0:", "False:"),
            ("knew one rest day", "(FIRST_REST, SECOND_REST):", "(FIRST_REST,):"),
            ("counted the first day", "    while count > 0:", "    day -= count > 0\n    while count > 0:"),
        ],
        "allocate" => &[
            (
                "gave a tie to the later party",
                "-(spare * weights[i] % total))",
                "(-(spare * weights[i] % total), -i))",
            ),
            (
                "gave a tie to the heavier party",
                "-(spare * weights[i] % total))",
                "(-(spare * weights[i] % total), -weights[i]))",
            ),
            (
                "gave a tie to the lighter party",
                "-(spare * weights[i] % total))",
                "(-(spare * weights[i] % total), weights[i]))",
            ),
            ("rounded to the nearest", "spare * weight // total", "round(spare * weight / total)"),
            (
                "compared remainders as floats",
                "-(spare * weights[i] % total))",
                "-(spare * weights[i] / total % 1))",
            ),
            ("accepted too few seats", "spare < 0", "False"),
        ],
        "bracket_error" => &[
            ("accepted an open bracket", "len(text) if awaited else None", "None"),
            ("blamed the last index", "len(text) if awaited", "len(text) - 1 if awaited"),
            ("let any closer match", "awaited.pop() != char", "not awaited.pop()"),
            (
                "limited the openers, not the depth",
                "len(awaited) >= MAX_DEPTH",
                r#"sum(map(text[:index].count, "([")) >= MAX_DEPTH"#,
            ),
            (
                "left letters out of the index",
                "enumerate(text)",
                "enumerate(c for c in text if not c.isalpha())",
            ),
        ],
        "check_value" => &[
            ("returned the remainder", "(MODULUS - total % MODULUS) % MODULUS", "total % MODULUS"),
            ("weighted every digit", "WEIGHT if position % 2 == 0 else 1", "WEIGHT"),
            ("read ten digits at most", "reversed(digits)", "reversed(digits[-10:])"),
        ],
        "chunk" => &[
            ("gave one empty piece for no items", "return pieces", "return pieces or [[]]"),
            (
                "accepted any size for no items",
                "if size < 1:",
                "if not items:\n        return []\n    if size < 1:",
            ),
            (
                "dropped a lone short piece",
                "return pieces",
                "return pieces if len(items) >= min(size, MIN_TAIL) else []",
            ),
            ("joined a tail of the least length", "min(size, MIN_TAIL):", "min(size, MIN_TAIL + 1):"),
            ("dropped the tail", "pieces[-1] += tail", "pass"),
        ],
        "compare_versions" => &[
            (
                "packed the numbers into one",
                "parts[:DEPTH]",
                "sum(part * 100**-place for place, part in enumerate(parts[:DEPTH]))",
            ),
            ("told 01 from 1", "int(part) for", "int(part) + (part[0] == '0' != part) for"),
            ("compared text", "int(part) for", r#"int(part.ljust(3, "0")) for"#),
            ("took a missing number for less than 0", "[0] *", "[-1] *"),
            ("counted one number fewer", "parts[:DEPTH]", "parts[: DEPTH - 1]"),
        ],
        "edit_cost" => &[
            ("charged nothing for an empty source", "return above[-1]", "return above[-1] if source else 0"),
            ("charged nothing for an empty target", "return above[-1]", "return above[-1] if target else 0"),
            ("never replaced", "else REPLACE)", "else INSERT + DELETE)"),
        ],
        "fifo_cost" => &[
            ("charged the fee for emptied lots only", "+ LOT_FEE", "+ LOT_FEE * (taken == units)"),
            ("charged the fee once", "+ LOT_FEE", "+ LOT_FEE * (cost == 0)"),
            ("charged no fee for a free lot", "if taken > 0", "if taken * price > 0"),
            ("accepted too few units", "if wanted > 0", "if False"),
            ("refused to take nothing from no lots", "if wanted > 0", "if wanted > 0 or not lots"),
        ],
        "find_peaks" => &[
            ("took a lone value for no peak", "if all(", "if before + after and all("),
            ("skipped the ends", "if all(", "if before and after and all("),
            ("padded the ends with 0", "before + after)", "before + after + [0] * (index == 0))"),
            ("looked one short to the left", "index - RADIUS, 0", "index - RADIUS + 1, 0"),
        ],
        "lru_evictions" => &[
            ("lost the key 0", "return evicted", "return [key for key in evicted if key]"),
            ("sorted the evictions", "return evicted", "return sorted(evicted)"),
            ("listed a key once", "return evicted", "return list(dict.fromkeys(evicted))"),
            (
                "evicted the least requested key",
                "cache.pop(0)",
                "cache.pop(cache.index(min(cache, key=keys.count)))",
            ),
        ],
        "median" => &[
            (
                "raised low values to the floor",
                "value for value in values if value >= FLOOR",
                "max(value, FLOOR) for value in values",
            ),
            (
                "refused only an empty list",
                "if not kept:",
                "if values and not kept:\n        return 0\n    if not kept:",
            ),
            ("dropped repeated values", "kept.sort()", "kept = sorted(set(kept))"),
        ],
        "merge_intervals" => &[
            ("merged only overlaps", "<= GAP:", "<= 0:"),
            ("merged across one more", "<= GAP:", "<= GAP + 1:"),
            (
                "dropped an interval of no length",
                "sorted(intervals)",
                "sorted(pair for pair in intervals if pair[0] < pair[1])",
            ),
        ],
        "parse_duration" => &[
            ("accepted empty text", "digits or not text", "digits"),
            ("skipped spaces", "for char in text:", r#"for char in text.replace(" ", ""):"#),
            ("stripped the text", "for char in text:", "for char in text.rstrip():"),
            ("accepted capitals", "for char in text:", "for char in text.lower():"),
            ("accepted a sign", "for char in text:", r#"for char in text.removeprefix("-"):"#),
            (
                "read a bare unit as 0",
                "minutes and digits:\n            total += int(digits)",
                "minutes:\n            total += int(digits or 0)",
            ),
            (
                "refused a repeated unit",
                "minutes and digits:",
                "minutes and digits and text.count(char) == 1:",
            ),
            ("refused a duration of 0", "digits or not text", "digits or not total"),
        ],
        "rank_scores" => &[
            ("left out the cap", "min(score, CAP)", "score"),
            (
                "gave a tie its last rank",
                "ordered.index(score) + 1",
                "ordered.index(score) + ordered.count(score)",
            ),
            ("refused no scores", "    capped =", "    max(scores)\n    capped ="),
        ],
        "rate_limit" => &[
            ("took fixed windows", "now - time < WINDOW", "now // WINDOW == time // WINDOW"),
            ("forgot a request a second early", "now - time < WINDOW", "now - time < WINDOW - 1"),
            ("counted one request a second", "len(recent) < LIMIT", "len(set(recent)) < LIMIT"),
        ],
        "rle_encode" => &[
            ("compressed a shorter run", ">= MIN_RUN else", ">= MIN_RUN - 1 else"),
            ("cut a run at nine", "while end < len(text)", "while end < min(len(text), start + 9)"),
            ("counted a letter across its runs", "{len(run)}", "{text.count(run[0])}"),
        ],
        "shift_letters" => &[
            ("lost the case", "result += char", "result += char.lower()"),
            ("took all from A to z for letters", "char.isalpha()", r#""A" <= char <= "z""#),
            ("moved digits", "char.isalpha()", "char.isalnum()"),
            (
                "began each word anew",
                "result += char",
                "result += char\n        shift = FIRST_SHIFT if char == \" \" else shift",
            ),
        ],
        "split_fields" => &[
            ("gave no field for an empty line", "return fields", "return fields if line else []"),
            ("accepted a dangling escape", "if escaped:", "if False:"),
            ("stripped the fields", "return fields", "return [field.strip() for field in fields]"),
            (
                "kept an escape before a letter",
                "fields[-1] += char",
                "fields[-1] += ESCAPE + char if escaped and char.isalpha() else char",
            ),
            ("took a backslash for an escape too", "char == ESCAPE and", r#"char in (ESCAPE, "\\") and"#),
        ],
        "tally_ballots" => &[
            (
                "left out a total of 0",
                "return totals",
                "return {name: total for name, total in totals.items() if total}",
            ),
            (
                "floored the total, not the points",
                "max(TOP_POINTS - place * DROP, 0)",
                "max(TOP_POINTS - place * DROP, -totals.get(name, 0))",
            ),
            ("refused an empty ballot", "        for place,", "        ballot[0]\n        for place,"),
        ],
        "to_base" => &[
            ("wrote nothing for 0", r#"(digits or "0")"#, "digits"),
            ("gave 0 a sign", "number < 0", "number <= 0"),
            ("lost a last 0", r#"(digits or "0")"#, r#"(digits.rstrip("0") or "0")"#),
        ],
        "top_words" => &[
            ("removed marks inside a word", r#".strip(".,!?")"#, r#".translate(dict.fromkeys(b".,!?"))"#),
            ("stripped other marks too", r#".strip(".,!?")"#, r#".strip(".,!?;:()'")"#),
            ("left a mark out", r#".strip(".,!?")"#, r#".strip(".,!")"#),
            ("measured a word before stripping it", "len(word) >=", "len(token) >="),
            ("gave all the words for a k of 0", "[:k]", "[: k or None]"),
        ],
        "usage_cost" => &[
            (
                "refused only a negative total",
                "any(units < 0 for units in daily_units)",
                "sum(daily_units) < 0",
            ),
            (
                "freed units every day",
                "max(sum(daily_units) - FREE_UNITS, 0)",
                "sum(max(units - FREE_UNITS, 0) for units in daily_units)",
            ),
            (
                "charged the high price for every unit",
                "min(billable, CHEAP_UNITS)",
                "billable * (billable <= CHEAP_UNITS)",
            ),
        ],
        "wrap_words" => &[
            ("gave an empty line for no words", "return lines", r#"return lines or [""]"#),
            ("cut a long word", "else word", "else word[:WIDTH]"),
            ("let a line run over by one", "> WIDTH:", "> WIDTH + 1:"),
        ],
        _ => panic!("{algorithm} has no misreadings"),
    };
    edits.iter().map(|&(name, correct, broken)| Mutation::new(name, correct, broken)).collect()
}
