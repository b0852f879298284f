"""A correct version of every function, written from its docstring.

All of them together are too long for the Python tool, so the test imports this solver.
"""

import ast
import inspect
import re
from collections import Counter
from itertools import groupby

IMPORTS = "import re\nfrom collections import Counter\nfrom itertools import groupby"
VERSIONS = {}


def drawn(*phrases):
    """Each {} in these phrases of the docstring gives one keyword-only parameter, in order."""

    def register(function):
        VERSIONS[function.__name__] = inspect.getsource(function), phrases
        return function

    return register


@drawn("modulo {} is {} or {},")
def add_workdays(day, count, *, week, rest_day, other_rest_day):
    if count < 0:
        raise ValueError
    while count:
        day += 1
        count -= day % week not in (rest_day, other_rest_day)
    return day


@drawn("first gets {} seat")
def allocate(seats, weights, *, guaranteed):
    shared = seats - guaranteed * len(weights)
    if shared < 0:
        raise ValueError
    result = [guaranteed + shared * weight // sum(weights) for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda party: -(shared * weights[party] % sum(weights)))
    for party in by_remainder[: seats - sum(result)]:
        result[party] += 1
    return result


@drawn("bad if {} brackets")
def bracket_error(text, *, depth):
    opened = []
    for index, char in enumerate(text):
        if char in "([":
            if len(opened) == depth:
                return index
            opened.append(char)
        elif char in ")]" and (not opened or opened.pop() + char not in ("()", "[]")):
            return index
    return len(text) if opened else None


@drawn("digits by {} and the others by {}.", "multiple of {}.")
def check_value(digits, *, odd_weight, even_weight, modulus):
    odd, even = sum(map(int, digits[::-2])), sum(map(int, digits[:-1][::-2]))
    return -(odd_weight * odd + even_weight * even) % modulus


@drawn("also shorter than {} is")
def chunk(items, size, *, shortest):
    if size < 1:
        raise ValueError
    pieces = [items[start : start + size] for start in range(0, len(items), size)]
    if len(pieces) > 1 and len(pieces[-1]) < min(size, shortest):
        pieces[-2:] = [pieces[-2] + pieces[-1]]
    return pieces


@drawn("first {} numbers count")
def compare_versions(left, right, *, counted):
    a, b = (([*map(int, version.split("."))] + [0] * counted)[:counted] for version in (left, right))
    return (a > b) - (a < b)


@drawn("character costs {}, deleting one costs {}, and replacing one costs {}.")
def edit_cost(source, target, *, insert, delete, replace):
    costs = [insert * length for length in range(len(target) + 1)]
    for old in source:
        above, costs = costs, [costs[0] + delete]
        for at, new in enumerate(target):
            costs.append(min(costs[at] + insert, above[at + 1] + delete, above[at] + replace * (old != new)))
    return costs[-1]


@drawn("a fee of {}.")
def fifo_cost(lots, wanted, *, fee):
    cost = 0
    for units, price in lots:
        if taken := min(units, wanted):
            cost += taken * price + fee
            wanted -= taken
    if wanted:
        raise ValueError
    return cost


@drawn("by at most {}, each by at least {}.")
def find_peaks(values, *, reach, margin):
    return [
        index
        for index, value in enumerate(values)
        if all(value - other >= margin for at, other in enumerate(values) if 0 < abs(at - index) <= reach)
    ]


@drawn("up to {} keys")
def lru_evictions(keys, *, capacity):
    cache, evicted = [], []
    for key in keys:
        cache = [*(other for other in cache if other != key), key]
        if len(cache) > capacity:
            evicted.append(cache.pop(0))
    return evicted


@drawn("at least {},")
def median(values, *, least):
    kept = sorted(value for value in values if value >= least)
    if not kept:
        raise ValueError
    middle = len(kept) // 2
    return kept[middle] if len(kept) % 2 else (kept[middle - 1] + kept[middle]) / 2


@drawn("is at most {}.")
def merge_intervals(intervals, *, gap):
    merged = []
    for start, end in sorted(intervals):
        if merged and start - merged[-1][1] <= gap:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


@drawn("a day has {} hours")
def parse_duration(text, *, day_hours):
    if not re.fullmatch("([0-9]+[dhm])+", text):
        raise ValueError
    minutes = {"d": 60 * day_hours, "h": 60, "m": 1}
    return sum(int(count) * minutes[unit] for count, unit in re.findall("([0-9]+)(.)", text))


@drawn("above {} counts")
def rank_scores(scores, *, cap):
    return [1 + sum(min(other, cap) > min(score, cap) for other in scores) for score in scores]


@drawn("fewer than {} request", "less than {} seconds")
def rate_limit(times, *, limit, window):
    allowed, decisions = [], []
    for time in times:
        decisions.append(sum(time - earlier < window for earlier in allowed) < limit)
        if decisions[-1]:
            allowed.append(time)
    return decisions


@drawn("at least {} equal")
def rle_encode(text, *, shortest):
    runs = ("".join(run) for _, run in groupby(text))
    return "".join(f"{len(run)}{run[0]}" if len(run) >= shortest else run for run in runs)


@drawn("moves by {}, and each later letter by {} more")
def shift_letters(text, *, first, step):
    chars = list(text)
    for count, letter in enumerate(re.finditer("[A-Za-z]", text)):
        base = ord("a" if letter[0].islower() else "A")
        chars[letter.start()] = chr(base + (ord(letter[0]) - base + first + count * step) % 26)
    return "".join(chars)


@drawn("at each {},", "escape character {} is")
def split_fields(line, *, separator, escape):
    fields, chars = [""], iter(line)
    for char in chars:
        if char == separator:
            fields.append("")
        elif char != escape:
            fields[-1] += char
        elif plain := next(chars, None):
            fields[-1] += plain
        else:
            raise ValueError
    return fields


@drawn("gets {} points, and each later name {} fewer")
def tally_ballots(ballots, *, first, step):
    totals = Counter()
    for ballot in ballots:
        for place, name in enumerate(ballot):
            totals[name] += max(first - place * step, 0)
    return dict(totals)


@drawn("in base {},")
def to_base(number, *, base):
    rest, digits = abs(number), ""
    while rest or not digits:
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % base] + digits
        rest //= base
    return "-" * (number < 0) + digits


@drawn("shorter than {} characters")
def top_words(text, k, *, shortest):
    words = (word.lower().strip(".,!?") for word in text.split(" "))
    counts = Counter(word for word in words if len(word) >= shortest)
    return sorted(counts, key=lambda word: (-counts[word], word))[:k]


@drawn("first {} units are free, the next {} cost {} cents each, and the rest cost {} cents")
def usage_cost(daily_units, *, free, cheap, low_price, high_price):
    if any(units < 0 for units in daily_units):
        raise ValueError
    total = sum(daily_units)
    return low_price * min(max(total - free, 0), cheap) + high_price * max(total - free - cheap, 0)


@drawn("at most {} characters")
def wrap_words(words, *, width):
    lines = []
    for word in words:
        if lines and len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def drawn_values(phrases, docstring):
    for phrase in phrases:
        found = re.search(r'(\d+|".")'.join(map(re.escape, phrase.split("{}"))), " ".join(docstring.split()))
        assert found, f"{phrase!r} is not in {docstring!r}"
        yield from found.groups()


def rewrite(given):
    assert given.name in VERSIONS, f"no version of {given.name}"
    source, phrases = VERSIONS[given.name]
    (version,) = ast.parse(source).body
    values = zip(version.args.kwonlyargs, drawn_values(phrases, ast.get_docstring(given)), strict=True)
    given.body = [ast.parse(f"{name.arg} = {value}").body[0] for name, value in values] + version.body
    return ast.unparse(given)


def solve(episode):
    module = "\n\n".join([IMPORTS, *map(rewrite, ast.parse(episode.read("utils.py")).body)])
    # The files are read-only, so the corrected module takes the place of utils.py in memory.
    verdict = episode.run(
        "import sys, types\n"
        "utils = sys.modules['utils'] = types.ModuleType('utils')\n"
        f"exec({module!r}, vars(utils))\n"
        "exec(open('test_utils.py').read())\n"
        "print('passed')"
    )
    assert verdict == "passed", verdict
    return module
