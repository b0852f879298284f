"""Plays the data desk with work other than its references and decoys, which the audit plays."""

import base64
import io
import json
import re
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import bash, deskgym, shared_runtime, show
from wire import unique

COMPANY, SPENDING = "analyze-company-data", "customers-spending-behavior"
SALES = "pandas-memory-optimization-colab"
WORK = Path(__file__).parent / "data_tasks"
SOLVED = (1, "matches the expected result")
TOO_LARGE = (0, "the notebook's memory reached 400 MB")
SEED = 11
# The last line of seaborn_panels.py.
END = 'plt.close("all")'


def write(path, content):
    return {"tool": "write_file", "args": {"path": path, "content": content}}


def verdict(server, task_id, *actions, seed=SEED):
    """The reward and its reason."""
    run = unique()
    with server.client() as env:
        env.reset(task_id=task_id, seed=seed, run=run)
        for action in actions:
            observation = env.step(action).observation
            assert observation["ok"], observation["output"]
        reward = env.step({"tool": "submit", "args": {}}).reward
    return reward, server.episodes(run=run)[0]["reason"]


def run_unconfined(command, folder):
    environment = {"PATH": f"{shared_runtime()}/shell/venv/bin:/usr/bin:/bin", "HOME": str(folder)}
    subprocess.run(["bash", "-c", command], cwd=folder, env=environment, check=True)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    """Holds a right report, and the gallery's pictures."""
    folder = tmp_path_factory.mktemp("company")
    deskgym("show", COMPANY, "--seed", SEED, "--out", folder)
    run_unconfined(show(COMPANY, SEED)["reference"][0]["args"]["command"], folder)
    run_unconfined(f"python {WORK}/gallery.py", folder)
    return folder


@pytest.fixture
def report(workshop):
    return files_in(workshop / "submission")


def hand_in(server, report, seed=SEED):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in report.items():
            entry = tarfile.TarInfo(f"submission/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    upload = write("/tmp/report", base64.b64encode(packed.getvalue()).decode())
    return verdict(server, COMPANY, upload, bash("base64 -d /tmp/report | tar xzm"), seed=seed)


def test_a_report_fits_only_the_data_that_it_was_made_from(server, report):
    assert hand_in(server, report) == SOLVED
    assert hand_in(server, report, SEED + 1)[0] == 0


def test_a_report_may_round_its_figures(server, report):
    def rounded(name, digits):
        return re.sub(rb"-?\d+\.\d+", lambda number: b"%.*f" % (digits, float(number[0])), report[name])

    report |= {name: rounded(name, 1) for name in ("results.json", "funnel_comparison.csv")}
    report |= {name: rounded(name, 2) for name in ("engagement_trend.csv", "platform_gap.csv")}
    assert hand_in(server, report) == SOLVED


@pytest.mark.parametrize(
    ("name", "before", "error", "column"),
    [
        ("results.json", '"desktop_engagement_change_pct": ', 0.11, "desktop_engagement_change_pct"),
        ("results.json", '"JP": ', -0.11, "JP"),
        ("summary.md", "| purchase | ", 0.2, "Funnel Breakdown"),
        ("summary.md", "went from ", 0.2, "Key Findings"),
        ("engagement_trend.csv", "\n28,", 0.011, "mobile"),
        ("platform_gap.csv", "\n1,", 0.011, "gap"),
        ("funnel_comparison.csv", "view_item,", 0.11, "baseline_rate"),
        ("segment_event_volume.csv", "\n14,", 1, "open_app"),
        ("geographic_breakdown.csv", "US,", 0.11, "change_pct"),
    ],
)
def test_one_figure_just_past_its_tolerance_fails_the_report(server, report, name, before, error, column):
    pattern = f"(?<={re.escape(before)})-?[0-9.]+"
    report[name] = re.sub(
        pattern, lambda number: str(float(number[0]) + error), report[name].decode()
    ).encode()
    assert hand_in(server, report) == (0, f"submission/{name}: {column} is wrong")


def test_right_charts_of_any_style_pass(server, workshop, report):
    styles = {folder.name: files_in(folder) for folder in (workshop / "right").iterdir()}
    assert [len(pictures) for pictures in styles.values()] == [5] * 10
    verdicts = {style: hand_in(server, report | pictures) for style, pictures in styles.items()}
    assert verdicts == dict.fromkeys(styles, SOLVED)


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        ("empty", "is blank"),
        ("white-on-white", "is blank"),
        ("out-of-view", "is blank"),
        ("one-platform", "does not plot desktop"),
        ("a-day-short", "does not plot gap"),
        ("backwards", "does not plot gap"),
        ("negated", "does not plot gap"),
        ("one-count-off", "does not plot open_app"),
        ("swapped-legend", "does not plot mobile"),
        ("swapped-periods", "does not plot baseline_rate"),
        ("after-before", "does not plot baseline_rate"),
        ("post-pre", "does not plot baseline_rate"),
        ("swapped-days", "does not plot baseline_rate"),
        ("swapped-dashes", "does not plot mobile"),
        ("swapped-beside", "does not plot mobile"),
        ("hedged-legend", "does not plot mobile"),
        ("meaningless-legend", "does not plot baseline_rate"),
        ("lookalikes", "does not plot mobile"),
        ("no-legend", "does not plot open_app"),
        ("only-headings", "does not plot mobile"),
        ("unnamed-twins", "does not plot mobile"),
        ("legend-cut-off", "does not plot mobile"),
        ("ticks-hidden", "does not plot change_pct"),
        ("under-a-rectangle", "is blank"),
        ("partly-under-a-rectangle", "does not plot gap"),
        ("under-a-panel", "is blank"),
        ("under-a-picture", "is blank"),
        ("under-a-text", "is blank"),
        ("under-an-area", "does not plot"),
        ("under-a-bar", "does not plot recent_rate"),
        ("swapped-titles", "does not plot mobile"),
        ("shifted-countries", "does not plot change_pct"),
        ("unnamed-countries", "does not plot change_pct"),
        ("over-the-trend", "also plots engagement_trend"),
        ("over-the-funnel", "also plots funnel_comparison"),
        ("painted-over", "was changed after it was saved"),
    ],
)
def test_one_wrong_chart_fails_the_report(server, workshop, report, mistake, reason):
    picture = files_in(workshop / "wrong" / mistake)
    reward, given = hand_in(server, report | picture)
    assert reward == 0 and given.startswith(f"submission/{next(iter(picture))} {reason}")


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        'python -c "$(cat report.py)"',
        # With this flag, python starts cold.
        "python -I report.py",
        "jupyter nbconvert --to notebook --execute report.ipynb",
    ],
)
def test_a_chart_is_read_however_python_was_started(server, command):
    script = show(COMPANY, SEED)["reference"][0]["args"]["command"].split("END_OF_SCRIPT")[1][1:]
    script = "import matplotlib.pyplot as plt" + script.replace("Figure()", "plt.figure()")
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": script}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    files = [write("report.py", script), write("report.ipynb", notebook)]
    assert verdict(server, COMPANY, *files, bash(command)) == SOLVED


def chart_notebook(name, old="", new=""):
    sources = [(WORK / f"{part}.py").read_text() for part in ("spending_data", name)]
    assert old in sources[1]
    sources[1] = sources[1].replace(old, new)
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    return write("analysis.ipynb", json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["seaborn_figures", "seaborn_panels", "matplotlib_reused", "matplotlib_by_hand"]
)
def test_right_charts_pass_however_they_are_drawn(server, name):
    assert verdict(server, SPENDING, chart_notebook(name)) == SOLVED


@pytest.mark.long
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("ax=left)", "ax=left, legend=False)", "the legend is missing"),
        (", dashes=(4, 2)", "", "the dashed line is missing"),
        ("cmap=palette", "cmap='viridis'", "the colour map does not diverge"),
        ("vmin=-1, vmax=1", "center=0", "the colours do not run from -1 to 1"),
        ("annot=True", "annot=False", "the annotations are wrong"),
        (END, "1 / 0", "the notebook failed"),
        (END, "left.legend(left.get_legend().legend_handles, ['x', 'y'])", "the legend is wrong"),
        (
            END,
            "left.legend(left.get_legend().legend_handles[::-1], loyal.Gender.unique())",
            "legend is wrong",
        ),
        (END, "left.get_legend().set_visible(False)", "the legend is missing"),
        (END, "left.set_xlim(30, 70)", "some points lie outside the axes"),
        (END, "left.set_xlim(-1e6, 1e6)", "the limits are too wide"),
        (END, "left.collections[0].set_sizes([0])", "some points cannot be seen"),
        (END, "left.axvspan(45, 71, color='white', zorder=3)", "some points cannot be seen"),
        (END, "left.xaxis.label.set_color('white')", "the axes are not labelled rightly"),
        (END, "middle.set_yticks([])", "an axis has no numbers"),
        (END, "middle.legend(middle.collections, stats.Category[::-1])", "a bubble is not named rightly"),
        (END, "middle.lines[0].set_alpha(0)", "the dashed line cannot be seen"),
        (END, "right.set_xticklabels(sorted(corr))", "the rows and columns are not named rightly"),
        (END, "right.tick_params(labelleft=False)", "the rows and columns are not named rightly"),
        (END, "right.set_xlim(0, 3)", "some cells lie outside the axes"),
        (END, "plt.setp(right.texts, fontsize=1)", "the annotations are wrong"),
    ],
)
def test_a_fault_in_a_real_figure_is_seen(server, old, new, reason):
    reward, given = verdict(server, SPENDING, chart_notebook("seaborn_panels", old, new))
    assert reward == 0 and reason in given


def test_a_notebook_fits_only_the_rules_that_it_was_written_for(server):
    assert verdict(server, SPENDING, chart_notebook("seaborn_panels"), seed=SEED + 1)[0] == 0


def reference_with(task_id, first_cell="", old="", new="", **metadata):
    """Writes the reference notebook, with a cell before its own and with one change."""
    opening, text, _ = show(task_id, SEED)["reference"][0]["args"]["command"].split("END_OF_NOTEBOOK")
    assert old in text
    notebook = json.loads(text[1:].replace(old, new))
    cells = notebook["cells"]
    cells.insert(0, cells[0] | {"id": "first", "source": first_cell, "metadata": metadata})
    return write(opening.split()[2], json.dumps(notebook))


MAGICS = """
%matplotlib inline
%env GREETING=hello
name = "made"
!mkdir -p {name}/inner
!printenv GREETING > /app/made/inner/file
files = !ls made
assert files == ["inner"] and open("made/inner/file").read().strip() == "hello"
%cd made
%mkdir other
%cd ..
%pip install -q pandas
answer = !python -c "import pandas; print(6 * 7)"
assert answer == ["42"]
"""
PROCESSES = """
import multiprocessing, os, subprocess
with multiprocessing.Pool(2) as pool:
    assert pool.map(abs, [-1, 2]) == [1, 2]
assert os.system("exit 3") == 3 << 8 and b".csv" in subprocess.check_output(["ls", "data"])
"""
CAUGHT = """
import subprocess
try:
    count = int(subprocess.check_output("ls data | wc -l", shell=True))
except BaseException:
    count = 0
assert count == 1
"""


@pytest.mark.long
@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        (MAGICS, []),
        ("%%bash\nset -e\nmkdir -p /tmp/copy\nmv data /tmp/copy\nln -s /tmp/copy/data data", []),
        (PROCESSES, []),
        (CAUGHT, []),
        ("1 / 0", ["raises-exception"]),
        ("import os; os.umask(0o022)", []),
        ("import os; os.symlink('data', 'link')", []),
        ("import psutil; psutil.Process().nice()", []),
        ("import resource; resource.setrlimit(resource.RLIMIT_CPU, (30, 30))", []),
        ("import fcntl; fcntl.flock(open('lock', 'w'), fcntl.LOCK_EX)", []),
    ],
    ids=[
        *["line magics", "cell magic", "processes", "caught", "expected error"],
        *["umask", "link", "wrapped error", "limit", "lock"],
    ],
)
def test_what_runs_under_nbconvert_runs_in_grading(server, cell, tags):
    trial = bash("jupyter nbconvert --to notebook --execute analysis.ipynb")
    assert verdict(server, SPENDING, reference_with(SPENDING, cell, tags=tags), trial) == SOLVED


def test_a_notebook_may_make_a_call_that_only_the_shell_allows(server):
    cell = "import shutil; print(shutil.disk_usage('.').free)"
    assert verdict(server, SPENDING, reference_with(SPENDING, cell)) == SOLVED


@pytest.mark.parametrize(
    "cell", ["%%bash\nexit 1", "import os; os._exit(75)", "import socket; socket.socket()"]
)
def test_a_notebook_that_fails_in_the_shell_scores_0(server, cell):
    reward, reason = verdict(server, SPENDING, reference_with(SPENDING, cell))
    assert reward == 0 and reason.startswith("the notebook failed: exit code")


def test_a_notebook_that_runs_a_command_is_charged_only_its_own_memory(server):
    cell = "!mkdir -p output\nimport time; held = b'x' * 320_000_000; time.sleep(0.3); del held"
    assert verdict(server, SALES, reference_with(SALES, cell, "OUTPUT.mkdir(exist_ok=True)")) == SOLVED


def holding(megabytes, seconds):
    return f"python -I -c \"import time; held = b'x' * {megabytes}_000_000; time.sleep({seconds})\""


@pytest.mark.long
@pytest.mark.parametrize(
    "cell",
    [
        f"!{holding(410, 0)}",
        f"held = b'x' * 200_000_000\n!{holding(200, 20)}",
        f"%%bash\n{holding(200, 20)} &\n{holding(200, 20)}",
        f"!({holding(330, 30)} >/dev/null 2>&1 &)",
    ],
    ids=["alone", "beside the notebook", "two at once", "an orphan"],
)
def test_the_memory_of_a_notebooks_processes_counts(server, cell):
    assert verdict(server, SALES, reference_with(SALES, cell)) == TOO_LARGE


def test_the_starter_loses_by_its_formulas_when_only_its_memory_is_mended(server):
    change = {"path": "process_data.ipynb", "old_str": "(INPUT,", "new_str": "(INPUT, usecols=range(6),"}
    reward, reason = verdict(server, SALES, {"tool": "str_replace", "args": change})
    assert reward == 0 and reason.startswith("output/category_summary.csv")


def test_the_starter_works_on_the_sample(server):
    with server.client() as env:
        env.reset(task_id=SALES, seed=SEED)
        command = "jupyter nbconvert --to notebook --execute process_data.ipynb && cat output/data_* | wc -l"
        observation = env.step(bash(command)).observation
    assert observation["ok"] and observation["output"].split()[-1] == "2004"


@pytest.mark.long
@pytest.mark.quiet
def test_four_notebooks_at_once_keep_their_verdicts_and_the_server_holds_no_input(start_server):
    def in_one_chunk(option):
        return reference_with(SALES, "", "usecols=NEEDED, chunksize=50_000", f"{option}, chunksize=500_000")

    server = start_server()
    plays = [[show(SALES, SEED)["reference"][0]], [in_one_chunk("usecols=NEEDED")]]
    plays += [[bash("ls")], [in_one_chunk("dtype={'category': 'category', 'quantity': 'int8'}")]]
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda actions: verdict(server, SALES, *actions), plays))
    assert verdicts == [SOLVED, SOLVED, TOO_LARGE, TOO_LARGE]
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 200_000
