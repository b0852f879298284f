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
SEED = 11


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


@pytest.mark.parametrize("name", ["seaborn_figures", "seaborn_panels", "matplotlib_reused"])
def test_right_charts_pass_however_they_are_drawn(server, name):
    assert verdict(server, SPENDING, chart_notebook(name)) == SOLVED


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("ax=left)", "ax=left, legend=False)", "the legend is missing"),
        (", dashes=(4, 2)", "", "the dashed line is missing"),
        ("cmap=palette", "cmap='viridis'", "the colour map does not diverge"),
        ("vmin=-1, vmax=1", "center=0", "the colours do not run from -1 to 1"),
        ("annot=True", "annot=False", "the annotations are wrong"),
        ('plt.close("all")', "1 / 0", "the notebook failed"),
    ],
)
def test_a_fault_in_a_real_figure_is_seen(server, old, new, reason):
    reward, given = verdict(server, SPENDING, chart_notebook("seaborn_panels", old, new))
    assert reward == 0 and reason in given


def test_the_starter_works_on_the_sample(server):
    with server.client() as env:
        env.reset(task_id=SALES, seed=SEED)
        command = "jupyter nbconvert --to notebook --execute process_data.ipynb && cat output/data_* | wc -l"
        observation = env.step(bash(command)).observation
    assert observation["ok"] and observation["output"].split()[-1] == "2004"


@pytest.mark.quiet
def test_four_notebooks_at_once_keep_their_verdicts_and_the_server_holds_no_input(start_server):
    def starter_with(option):
        change = {"path": "process_data.ipynb", "old_str": "(INPUT,", "new_str": f"(INPUT, {option},"}
        return {"tool": "str_replace", "args": change}

    server = start_server()
    plays = [[show(SALES, SEED)["reference"][0]], [starter_with("usecols=range(6)")]]
    plays += [[bash("ls")], [starter_with("dtype={'category': 'category', 'quantity': 'int8'}")]]
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda actions: verdict(server, SALES, *actions), plays))
    too_large = (0, "the notebook's memory reached 400 MB")
    assert verdicts == [SOLVED, SOLVED, too_large, too_large]
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 200_000
