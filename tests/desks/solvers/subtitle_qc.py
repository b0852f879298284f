# ruff: noqa: F821 (the test prepends INSTRUCTION)
import re
from fractions import Fraction
from pathlib import Path


def milliseconds(stamp):
    hours, minutes, seconds, rest = map(int, re.split("[:,]", stamp))
    return 1000 * (3600 * hours + 60 * minutes + seconds) + rest


ends, durations, speakers, speech = {}, {}, {}, {}
for block in Path("episode.srt").read_text().strip().split("\n\n"):
    number, times, text = block.split("\n", 2)
    cue = int(number)
    start, ends[cue] = map(milliseconds, times.split(" --> "))
    durations[cue] = ends[cue] - start
    speakers[cue], speech[cue] = text.split(":", 1)

if asked := re.search(r"cues spoken by (\w+)", INSTRUCTION):
    print(f"{sum(durations[cue] for cue in durations if speakers[cue] == asked[1]) / 1000:.3f}")
elif asked := re.search(r"numbered (\d+) in episode.srt (start|end)", INSTRUCTION):
    cue = int(asked[1])
    time = ends[cue] - (durations[cue] if asked[2] == "start" else 0)
    for edit in re.findall(r"^- (.*)", Path("notes.txt").read_text(), re.M):
        if move := re.fullmatch(r"Move every cue after cue (\d+) (later|earlier) by (\d+) ms\.", edit):
            after, shift = int(move[1]), int(move[3]) * (1 if move[2] == "later" else -1)
        else:
            after = int(re.fullmatch(r"Ripple-delete cue (\d+)\.", edit)[1])
            assert after != cue, "the cue in question is deleted"
            shift = -durations[after]
        if cue > after:
            time += shift
    print(f"{time // 3600000:02}:{time // 60000 % 60:02}:{time // 1000 % 60:02},{time % 1000:03}")
else:
    limit = Fraction(re.search(r"exceed ([\d.]+) characters per second", Path("style.txt").read_text())[1])
    too_fast = [cue for cue in speech if 1000 * len("".join(speech[cue].split())) > limit * durations[cue]]
    print(*too_fast, sep=", ")
