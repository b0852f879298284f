# ruff: noqa: F821 (the test prepends INSTRUCTION)
import re
from collections import Counter, defaultdict
from pathlib import Path

ATTEMPT = r"(\d\d):(\d\d):(\d\d) .*: (Failed|Accepted) password for (?:invalid user )?(\S+) from (\S+)"
attempts = [
    (3600 * int(hours) + 60 * int(minutes) + int(seconds), outcome, user, address)
    for hours, minutes, seconds, outcome, user, address in re.findall(ATTEMPT, Path("auth.log").read_text())
]

if "the most failed password attempts" in INSTRUCTION:
    counts = Counter(address for _, outcome, _, address in attempts if outcome == "Failed")
    culprits = {address for address, count in counts.items() if count == max(counts.values())}
else:
    needed = int(re.search(r"at least (\d+) failed", INSTRUCTION)[1])
    span, delay = (60 * int(minutes) for minutes in re.findall(r"within (\d+) minute", INSTRUCTION))
    failures, culprits = defaultdict(list), set()
    for time, outcome, user, address in attempts:
        source = address.rpartition(".")[0] + ".0/24" if "/24 subnet" in INSTRUCTION else address
        times = failures[user, source]
        if outcome == "Failed":
            times.append(time)
        elif any(
            last - first <= span and time - last <= delay
            for first, last in zip(times, times[needed - 1 :], strict=False)
        ):
            culprits.add(source)

(culprit,) = culprits
print(culprit)
