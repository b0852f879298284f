"""A report scores by what it says, whichever library wrote it. A hedge or a bad file scores 0."""

import functools

import pytest
from harness import bash, show
from wire import unique

TASK = "doc-workbook-L2"
SOLVED = (1, "matches the expected result")
# Each script starts from the worked solution's report, and writes another in its place.
START = """
import os, zipfile
import openpyxl
book = openpyxl.load_workbook(PATH)
sheet = book.active
header, *rows = map(list, sheet.values)

def frame():
    import pandas
    return pandas.DataFrame(rows, columns=header)

def save(rows, **options):
    new = openpyxl.Workbook(**options)
    filled = new.create_sheet(sheet.title)
    for row in rows:
        filled.append(row)
    new.save(PATH)

def add_part(content, compression):
    with zipfile.ZipFile(PATH, "a", compression) as archive:
        archive.writestr("xl/media/image1.png", content)
"""
RIGHT = {
    "write_only": "save([header, *rows], write_only=True)",
    "iso_dates": "save([header, *rows], iso_dates=True)",
    "untidy": """
rows = [[row[0].upper(), row[1] + " ", float(row[2]), str(row[3].date()), row[4] + 1e-9] for row in rows]
save([[], [name.title() for name in header][::-1], [], *(row[::-1] for row in rows[::-1]), [""]])
""",
    "styled": """
for cell in sheet["E"]:
    cell.number_format = '#,##0.00 "USD";[Red]-#,##0.00'
sheet["H900"].font = openpyxl.styles.Font(bold=True)
book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
book.save(PATH)
""",
    "pandas": "frame().to_excel(PATH, sheet_name=sheet.title, index=False)",
    "pandas_index": "frame().reset_index().to_excel(PATH, sheet_name=sheet.title)",
    "pandas_merged_keys": "frame().set_index(header[:2]).sort_index().to_excel(PATH, sheet_name=sheet.title)",
}
WRONG = {
    "a row is repeated": "save([header, *rows, rows[0]])",
    "a row is missing": "save([header, *rows[1:]])",
    "there is an extra row": "save([header, *rows, ['Elsewhere', *rows[0][1:]]])",
    "total is wrong": "rows[0][-1] += 0.01; save([header, *rows])",
    "total is not a number": "rows[0][-1] = str(rows[0][-1]); save([header, *rows])",
    "last_date is not a date": "rows[0][3] = 45000; save([header, *rows])",
    "more than one sheet is filled": "book.copy_worksheet(sheet); book.save(PATH)",
    "the sheet has the wrong name": "sheet.title = 'Other'; book.save(PATH)",
    "there is an extra column": "sheet['XFD1048576'] = 1; book.save(PATH)",
    "{} hides a filled sheet": "book.create_sheet(); sheet.sheet_state = 'veryHidden'; book.save(PATH)",
    "{} holds a formula": "sheet['E2'] = f'={rows[0][-1]}'; book.save(PATH)",
    "{} is not a ZIP archive": "os.truncate(PATH, 2000)",
    "{} expands past 8 MiB": "add_part(bytes(9 << 20), zipfile.ZIP_DEFLATED)",
    "{} is larger than 2 MiB": "add_part(bytes(3 << 20), zipfile.ZIP_STORED)",
    "{} is a link, or lies behind one": "os.rename(PATH, 'real.xlsx'); os.symlink('real.xlsx', PATH)",
}


@functools.cache
def by_branch_and_customer():
    """The seed, report name and worked script of the first instance with those two keys."""
    for seed in range(100):
        shown = show(TASK, seed)
        if "branch, customer, entries" in shown["instruction"]:
            path = shown["instruction"].split("Write ")[1].split()[0]
            return seed, path, shown["worked"][-2]["args"]["command"]
    raise AssertionError("no instance asks for that report")


def verdict(server, script):
    (seed, path, worked), run = by_branch_and_customer(), unique()
    command = f"{worked.removesuffix('EOF')}PATH = {path!r}\n{START}\n{script}\nprint('written')\nEOF"
    with server.client() as env:
        env.reset(task_id=TASK, seed=seed, run=run)
        output = env.step(bash(command)).observation["output"]
        assert "written" in output, output
        reward = env.step({"tool": "submit", "args": {}}).reward
    return reward, server.episodes(run=run)[0]["reason"]


@pytest.mark.parametrize("writer", RIGHT)
def test_a_right_report_scores_however_it_was_written(server, writer):
    assert verdict(server, RIGHT[writer]) == SOLVED


def test_an_unnamed_column_may_only_count_the_rows(server):
    script = "save([[None, *header], *(['or else', *row] for row in rows)])"
    assert verdict(server, script) == (0, "there is an extra column")


@pytest.mark.parametrize("reason", WRONG)
def test_a_wrong_report_scores_0_and_the_log_says_why(server, reason):
    _, path, _ = by_branch_and_customer()
    assert verdict(server, WRONG[reason]) == (0, reason.format(path))
